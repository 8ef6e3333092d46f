#include "harness/support/files.h"

#include <cerrno>
#include <cstring>

#include "harness/support/errors.h"

namespace lockstep::harness {
namespace {

namespace fs = std::filesystem;

/// Reads up to LF, CRLF or CR. Returns false at the end of the file.
bool read_line(std::streambuf& input, std::string& line) {
  line.clear();
  for (int next = input.sbumpc(); next != EOF; next = input.sbumpc()) {
    if (next == '\r' && input.sgetc() == '\n') input.sbumpc();
    if (next == '\r' || next == '\n') return true;
    if (next == '\0') throw BadInput("this is UTF-16 or binary data; save the file as UTF-8 text");
    if (line.size() == kMaxLineBytes) throw BadInput("the line is longer than {} MiB", kMaxLineBytes >> 20);
    line.push_back(static_cast<char>(next));
  }
  return !line.empty();
}

/// Follows a link, so that renaming replaces its target and not the link. Makes the folder.
fs::path writable_path(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    throw BadInput("{}: cannot write: it is not a regular file", path.string());
  }
  fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  if (!error) fs::create_directories(resolved.parent_path(), error);
  if (error) throw BadInput("{}: cannot write: {}", path.string(), error.message());
  return resolved;
}

}  // namespace

std::ifstream open_for_reading(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw BadInput("{}: this is a folder, not a file", path.string());
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw BadInput("{}: cannot read: {}", path.string(), std::strerror(errno));
  return stream;
}

void for_each_line(const std::istream& stream, const std::string& name,
                   const std::function<void(std::string_view, std::int64_t)>& visit) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::string line;
  std::int64_t number = 1;
  try {
    for (; read_line(*stream.rdbuf(), line); ++number) {
      // Joining files with cat leaves marks in the middle too.
      visit(std::string_view(line).substr(line.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0),
            number);
    }
  } catch (const BadInput& error) {
    throw BadInput("{}:{}: {}", name, number, error.what());
  }
}

fs::path PendingFile::partial_path(const fs::path& path) {
  return writable_path(path).string() + ".partial";
}

PendingFile::PendingFile(const fs::path& path) : path_(writable_path(path)), partial_(partial_path(path)) {
  stream_.open(partial_, std::ios::binary | std::ios::trunc);
  if (!stream_) throw BadInput("{}: cannot write: {}", path.string(), std::strerror(errno));
}

PendingFile::PendingFile(const fs::path& path, std::string_view text)
    : path_(writable_path(path)), partial_(partial_path(path)) {
  write_whole_file(partial_, text);
  stream_.open(partial_, std::ios::binary | std::ios::app);
}

void PendingFile::append(std::string_view text) {
  if (!(stream_ << text << std::flush)) {
    throw MachineFailure("{}: cannot write: {}", partial_.string(), std::strerror(errno));
  }
}

void PendingFile::commit() {
  stream_.close();
  fs::rename(partial_, path_);
}

void PendingFile::discard() {
  stream_.close();
  fs::remove(partial_);
}

void check_not_an_input(const fs::path& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (std::error_code ignored; fs::equivalent(input, output, ignored)) {
      throw BadInput("{}: writing it would overwrite an input", output.string());
    }
  }
}

void write_whole_file(const fs::path& path, std::string_view text) {
  PendingFile file(path);
  file.append(text);
  file.commit();
}

}  // namespace lockstep::harness
