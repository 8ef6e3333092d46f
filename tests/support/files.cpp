#include "tests/support/files.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "harness/support/text.h"

namespace lockstep::testing {

namespace fs = std::filesystem;

fs::path source_dir() {
  const char* overridden = std::getenv("LOCKSTEP_SOURCE_DIR");
  return overridden != nullptr ? overridden : LOCKSTEP_SOURCE_DIR;
}

fs::path build_dir() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::string read_file(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

ScratchFolder::ScratchFolder() {
  std::string pattern = fs::temp_directory_path() / "lockstep-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make a scratch folder");
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path ScratchFolder::write(const std::string& name, const std::string& contents) {
  fs::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << contents;
  return path_ / name;
}

CommandResult ScratchFolder::shell(const std::string& command) {
  using harness::shell_word;
  const std::string script =
      fmt::format("cd {} && export PATH={}:\"$PATH\" && {{ {}\n}} >.output 2>&1", shell_word(path_.string()),
                  shell_word(build_dir().string()), command);
  const int status = std::system(script.c_str());  // NOLINT(cert-env33-c): tests type what a user would.
  return {WEXITSTATUS(status), read_file(path_ / ".output")};
}

std::string npy_bytes(const std::string& descr, const std::string& shape, const std::string& data,
                      bool fortran_order) {
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}", descr,
                                   fortran_order ? "True" : "False", shape);
  header.resize(117, ' ');
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + "\n" + data;
}

}  // namespace lockstep::testing
