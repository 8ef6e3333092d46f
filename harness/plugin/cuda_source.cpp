#include "harness/plugin/cuda_source.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <sstream>

#include "harness/plugin/kit.h"
#include "harness/support/errors.h"
#include "harness/support/files.h"

namespace lockstep::harness {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::size_t kLongestComplaint = 6000;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string environment(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

/// Empty if there is no such file.
std::string text_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

std::string digest(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(text));
}

fs::path find_nvcc() {
  const std::string name = environment("CUDACXX", "nvcc");
  std::istringstream folders(environment("PATH") + ":" + environment("CUDA_HOME", "/usr/local/cuda") +
                             "/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (const fs::path path = fs::path(folder) / name; access(path.c_str(), X_OK) == 0)
      return fs::absolute(path);
  }
  throw MachineFailure("a .cu file needs nvcc, and {} was not found; put it on PATH, or name it in CUDACXX",
                       name);
}

/// A folder of the cache, which one process has at a time.
class CacheFolder {
 public:
  explicit CacheFolder(const std::string& name)
      : path_(fs::absolute(environment(
                  "LOCKSTEP_CACHE",
                  environment("XDG_CACHE_HOME", environment("HOME", ".") + "/.cache") + "/lockstep")) /
              name) {
    std::error_code error;
    fs::create_directories(path_, error);
    lock_.reset(std::fopen((path_ / "lock").c_str(), "we"));
    if (!lock_)
      throw MachineFailure("cannot write to {}; LOCKSTEP_CACHE names another cache", path_.string());
    flock(fileno(lock_.get()), LOCK_EX);
  }

  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  fs::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_{nullptr, std::fclose};
};

/// Returns what the program printed if it failed.
std::optional<std::string> complaint_of(const Words& command, const std::string& log) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t id = 0;
  const int error = posix_spawn(&id, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw MachineFailure("cannot run {}: {}", command[0], std::generic_category().message(error));
  int status = 0;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0 ? std::nullopt : std::optional(text_of(log).substr(0, kLongestComplaint));
}

/// The files that a rule for make depends on.
Words prerequisites(const std::string& rule) {
  Words files(1);
  for (std::size_t at = rule.find(" : "); at < rule.size(); ++at) {
    const bool is_escaped = rule[at] == '\\' && at + 1 < rule.size();
    const char c = rule[is_escaped ? ++at : at];
    if (c != '\n' && (c != ' ' || is_escaped)) {
      files.back() += c;
    } else if (!files.back().empty()) {
      files.emplace_back();
    }
  }
  std::erase_if(files, [](const std::string& file) { return file.empty() || file == ":"; });
  return files;
}

/// By content, so that it holds in a fresh checkout with a restored cache.
std::string stamp_of(const Words& files) {
  std::string digests;
  for (const std::string& file : files) digests += digest(text_of(file));
  return digest(digests);
}

class Builder {
 public:
  Builder(const Words& flags, lockstep_backend backend)
      : nvcc_(find_nvcc()), is_for_ptx_(backend == LOCKSTEP_BACKEND_PTX) {
    unpack_kit();
    const auto is_given = [&](std::initializer_list<const char*> prefixes) {
      return std::ranges::find_first_of(flags, prefixes, [](const std::string& flag, const char* prefix) {
               return flag.starts_with(prefix);
             }) != flags.end();
    };
    architecture_ = {is_for_ptx_ ? "-arch=compute_90" : "-arch=native"};
    common_ = {"-lineinfo", "-Xcompiler=-fPIC,-g1,-fvisibility=hidden", "-I" + kit_,
               "-I" + kit_ + "/kernels/include", "-I" + kit_ + "/harness/plugin/include"};
    if (!is_given({"-std", "--std"})) own_.emplace_back("-std=c++20");
    if (!is_given({"-O", "--optimize"})) own_.emplace_back("-O1");
    if (!is_given({"-arch", "--gpu-architecture", "-gencode", "--generate-code"}))
      own_ = own_ + architecture_;
    if (is_for_ptx_ && is_given({"-rdc", "--relocatable-device-code", "-dc", "-dlto"}))
      throw MachineFailure("the PTX interpreter does not link device code; build without -rdc");
    for (const std::string& flag : flags) {
      const bool is_source =
          !flag.starts_with('-') && (is_cuda_source(flag) || flag.ends_with(".cpp") || flag.ends_with(".cc"));
      const bool is_library = flag.starts_with("-l") && flag != "-lineinfo";
      (is_source                                                                               ? sources_
       : is_library || flag.starts_with("-L") || flag.ends_with(".a") || flag.ends_with(".so") ? libraries_
                                                                                               : own_)
          .push_back(flag);
    }
    if (fs::is_directory("/usr/include/eigen3")) common_ = common_ + Words{"-isystem", "/usr/include/eigen3"};
  }

  std::string build(const std::string& source) {
    Words objects;
    for (const std::string& each : Words{source} + sources_) objects.push_back(compile(each, own_));
    for (const KitFile& file : kit_files()) {
      const bool is_runtime = file.path.starts_with("harness/ptx/runtime/") && file.path.ends_with(".cpp");
      if ((is_runtime && is_for_ptx_) || (file.path.ends_with("/launcher.cu") && uses_launcher_))
        objects.push_back(
            compile(kit_ + "/" + std::string(file.path), architecture_ + Words{"-std=c++20", "-O1"}));
    }
    return link(source, objects);
  }

 private:
  void unpack_kit() {
    std::string all;
    for (const KitFile& file : kit_files()) all += digest(file.text);
    const CacheFolder folder("lockstep-" + digest(all));
    kit_ = folder / "files";
    for (const KitFile& file : kit_files()) {
      const fs::path path = fs::path(kit_) / file.path;
      if (fs::exists(path)) continue;
      fs::create_directories(path.parent_path());
      write_whole_file(path, file.text);
    }
  }

  [[nodiscard]] std::string folder_name(const std::string& source, const Words& command) const {
    const std::string settings =
        environment("NVCC_PREPEND_FLAGS") + environment("NVCC_APPEND_FLAGS") + environment("NVCC_CCBIN");
    return fs::path(source).stem().string() + "-" +
           digest(fmt::format("{}{}{}{}", command, is_for_ptx_, fs::file_size(nvcc_), settings));
  }

  std::string compile(const std::string& source, const Words& flags) {
    open_for_reading(source);
    Words command = Words{nvcc_, "-c", fs::absolute(source).lexically_normal()} + flags + common_;
    const CacheFolder folder(folder_name(source, command));
    const auto dependencies = [&] { return prerequisites(text_of(folder / "rule")); };
    if (!fs::exists(folder / "code.o") || text_of(folder / "stamp") != stamp_of(dependencies())) {
      const std::string kept = folder / "kept";
      if (is_for_ptx_ && is_cuda_source(source)) {
        fs::create_directories(kept);
        write_whole_file(
            folder / "opening.h",
            fmt::format("#define LOCKSTEP_PTX_FILE \"{}/{}.ptx\"\n#include <lockstep/ptx_text.h>\n", kept,
                        fs::path(source).stem().string()));
        command = command + Words{"--keep", "--keep-dir", kept, "-include", folder / "opening.h"};
      }
      fs::remove(folder / "stamp");
      const auto start = fs::file_time_type::clock::now();
      const auto complaint = complaint_of(
          command + Words{"-MD", "-MF", folder / "rule", "-o", folder / "code.o"}, folder / "log");
      fs::remove_all(kept);
      if (complaint) throw BadInput("{} does not compile:\n{}", source, *complaint);
      const auto was_edited_meanwhile = [&](const std::string& file) {
        std::error_code ignored;
        return fs::last_write_time(file, ignored) > start;
      };
      if (std::ranges::none_of(dependencies(), was_edited_meanwhile))
        write_whole_file(folder / "stamp", stamp_of(dependencies()));
    }
    uses_launcher_ =
        uses_launcher_ || text_of(folder / "rule").find("kernels/simt/cuda/launcher.h") != std::string::npos;
    return folder / "code.o";
  }

  [[nodiscard]] std::string link(const std::string& source, const Words& objects) const {
    const Words command =
        Words{nvcc_, "-shared", "--no-device-link"} + objects + own_ + libraries_ +
        (is_for_ptx_ ? Words{"--cudart=none", "--cudadevrt=none", "-Xlinker=-Bsymbolic,-z,defs"} : Words{});
    const CacheFolder folder(folder_name(source, command));
    const std::string stamp = stamp_of(objects + libraries_);
    if (fs::exists(folder / "plugin.so") && text_of(folder / "stamp") == stamp) return folder / "plugin.so";
    if (const auto complaint = complaint_of(command + Words{"-o", folder / "next.so"}, folder / "log")) {
      if (const Words calls = missing_calls(*complaint); is_for_ptx_ && !calls.empty())
        throw MachineFailure("the PTX interpreter does not implement {}", fmt::join(calls, ", "));
      throw BadInput("{} does not link:\n{}", source, *complaint);
    }
    // Another worker may have the old one loaded.
    fs::rename(folder / "next.so", folder / "plugin.so");
    write_whole_file(folder / "stamp", stamp);
    return folder / "plugin.so";
  }

  /// From lines such as "ld: /a/b.cu:12: undefined reference to `cudaGraphLaunch'".
  static Words missing_calls(const std::string& complaint) {
    constexpr std::string_view kMark = ": undefined reference to `";
    Words calls;
    std::istringstream lines(complaint);
    for (std::string line; std::getline(lines, line);) {
      const std::size_t mark = line.find(kMark);
      if (mark == std::string::npos || line.compare(mark + kMark.size(), 2, "cu") != 0) continue;
      const std::string place = line.substr(0, mark);
      const std::string name = line.substr(mark + kMark.size());
      calls.push_back(
          fmt::format("{} ({})", name.substr(0, name.find('\'')), place.substr(place.rfind('/') + 1)));
    }
    return calls;
  }

  std::string nvcc_;
  bool is_for_ptx_;
  std::string kit_;
  Words architecture_;
  Words common_;
  Words own_;  ///< For the user's sources.
  Words sources_;
  Words libraries_;
  bool uses_launcher_ = false;
};

}  // namespace

std::string build_plugin(const std::string& source, const Words& flags, lockstep_backend backend) {
  open_for_reading(source);
  return Builder(flags, backend).build(source);
}

}  // namespace lockstep::harness
