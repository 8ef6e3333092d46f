// Reading text files, and replacing files whole.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::harness {

inline constexpr std::size_t kMaxLineBytes = std::size_t{256} << 20;

/// Throws BadInput, with the path and the cause, if the file cannot be read.
std::ifstream open_for_reading(const std::filesystem::path& path);

/// Calls `visit(line, number)` for each line of UTF-8 text, without its line ending or a byte-order mark.
/// A BadInput from `visit` gains the name and the line.
void for_each_line(const std::istream& stream, const std::string& name,
                   const std::function<void(std::string_view, std::int64_t)>& visit);

/// A file that grows under the name `<path>.partial` and takes the place of `path` only when it is whole. It
/// has one writer at a time.
class PendingFile {
 public:
  /// Throws BadInput at once if the file cannot be written, or another process is writing it. An earlier
  /// partial file stays as it is until the first text comes.
  explicit PendingFile(const std::filesystem::path& path);
  /// Removes a partial file that is empty.
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  [[nodiscard]] static std::filesystem::path partial_path(const std::filesystem::path& path);

  /// Starts with `text`. An earlier partial file is replaced only once that text is safe.
  void start_with(std::string_view text);
  void append(std::string_view text);
  void commit();
  void discard();

 private:
  void release();

  std::filesystem::path path_;
  std::filesystem::path partial_;
  int descriptor_ = -1;  ///< It holds the lock.
  bool is_started_ = false;
};

/// A file that a command will write, and the option that names it. An empty path stands for none.
struct Output {
  std::string option;
  std::string path;
};

/// For a command to call before its work. Throws BadInput if an output would destroy one of the `inputs` or
/// another output, or cannot be written. An input that names no file, such as "lockstep", is ignored.
void check_outputs(const std::vector<Output>& outputs, const std::vector<std::string>& inputs);

/// Throws BadInput if writing `output` would destroy one of the `inputs`.
void check_not_an_input(const std::filesystem::path& output, const std::vector<std::string>& inputs);

void write_whole_file(const std::filesystem::path& path, std::string_view text);

}  // namespace lockstep::harness
