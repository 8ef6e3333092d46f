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

/// A file that grows under the name `<path>.partial` and takes the place of `path` only when it is whole.
class PendingFile {
 public:
  /// Throws BadInput at once if the file cannot be written.
  explicit PendingFile(const std::filesystem::path& path);
  /// Starts with `text`. An earlier partial file is replaced only once that text is safe.
  PendingFile(const std::filesystem::path& path, std::string_view text);

  [[nodiscard]] static std::filesystem::path partial_path(const std::filesystem::path& path);

  void append(std::string_view text);
  void commit();
  void discard();

 private:
  std::filesystem::path path_;
  std::filesystem::path partial_;
  std::ofstream stream_;
};

/// Throws BadInput if writing `output` would destroy one of the `inputs`.
void check_not_an_input(const std::filesystem::path& output, const std::vector<std::string>& inputs);

void write_whole_file(const std::filesystem::path& path, std::string_view text);

}  // namespace lockstep::harness
