// Folders, files and commands for tests.
#pragma once

#include <filesystem>
#include <string>

namespace lockstep::testing {

/// The checkout. $LOCKSTEP_SOURCE_DIR overrides it for tests that were built on another machine.
std::filesystem::path source_dir();
std::filesystem::path build_dir();

std::string read_file(const std::filesystem::path& path);

struct CommandResult {
  int status;
  std::string output;  ///< Standard output and standard error.
};

class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  std::filesystem::path write(const std::string& name, const std::string& contents);
  /// Runs a shell command in the folder, with the lockstep command on the path.
  CommandResult shell(const std::string& command);

 private:
  std::filesystem::path path_;
};

/// A .npy file of format 1.0.
std::string npy_bytes(const std::string& descr, const std::string& shape, const std::string& data,
                      bool fortran_order = false);

}  // namespace lockstep::testing
