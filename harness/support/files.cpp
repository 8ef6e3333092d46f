#include "harness/support/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <utility>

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

bool is_at(int descriptor, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

/// The lock ends with its process, however that ends. A file system that has no locks goes without.
int open_locked(const fs::path& partial, const fs::path& shown) {
  while (true) {
    const int descriptor = open(partial.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0) throw BadInput("{}: cannot write: {}", shown.string(), std::strerror(errno));
    const bool is_taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    // The last writer may have renamed the file between the opening and the locking.
    if (!is_taken && is_at(descriptor, partial)) return descriptor;
    close(descriptor);
    if (is_taken) throw BadInput("{}: another run is writing it; give each its own file", shown.string());
  }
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

PendingFile::PendingFile(const fs::path& path)
    : path_(writable_path(path)), partial_(partial_path(path)), descriptor_(open_locked(partial_, path)) {}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0 && lseek(descriptor_, 0, SEEK_END) == 0) unlink(partial_.c_str());
  release();
}

void PendingFile::release() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

void PendingFile::start_with(std::string_view text) {
  PendingFile next(partial_);
  next.append(text);
  fs::rename(next.partial_, partial_);
  release();
  descriptor_ = std::exchange(next.descriptor_, -1);
  is_started_ = true;
}

void PendingFile::append(std::string_view text) {
  bool is_well = std::exchange(is_started_, true) || ftruncate(descriptor_, 0) == 0;
  while (is_well && !text.empty()) {
    const ssize_t written = write(descriptor_, text.data(), text.size());
    is_well = written > 0;
    if (is_well) text.remove_prefix(static_cast<std::size_t>(written));
  }
  if (!is_well) throw MachineFailure("{}: cannot write: {}", partial_.string(), std::strerror(errno));
}

void PendingFile::commit() {
  append("");
  fs::rename(partial_, path_);
  release();
}

void PendingFile::discard() {
  fs::remove(partial_);
  release();
}

void check_outputs(const std::vector<Output>& outputs, const std::vector<std::string>& inputs) {
  std::map<fs::path, std::string> options;
  for (const auto& [option, path] : outputs) {
    if (path.empty()) continue;
    check_not_an_input(path, inputs);
    const auto [other, is_new] = options.emplace(writable_path(path), option);
    if (!is_new) throw BadInput("{} and {} name the same file", other->second, option);
    const PendingFile trial(path);
  }
}

void check_not_an_input(const fs::path& output, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  const fs::path partial = fs::weakly_canonical(output, ignored).string() + ".partial";
  for (const std::string& input : inputs) {
    if (fs::equivalent(input, output, ignored) || fs::equivalent(input, partial, ignored))
      throw BadInput("{}: writing it would overwrite an input, {}", output.string(), input);
  }
}

void write_whole_file(const fs::path& path, std::string_view text) {
  PendingFile file(path);
  file.append(text);
  file.commit();
}

}  // namespace lockstep::harness
