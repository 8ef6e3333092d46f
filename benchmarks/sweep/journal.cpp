#include "benchmarks/sweep/journal.h"

#include <sstream>

#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;
namespace fs = std::filesystem;

std::string text_of(const fs::path& path) {
  std::ostringstream contents;
  if (fs::exists(path)) contents << open_for_reading(path).rdbuf();
  return contents.str();
}

/// Throws BadInput unless a sweep of this origin can go on from them.
std::vector<Measurement> resumable_rows(const std::string& text, const fs::path& source,
                                        const Origin& origin) {
  if (text.empty()) return {};
  Measurements earlier;
  earlier.read(std::istringstream(text), source);
  if (!earlier.other_columns().empty()) {
    throw BadInput(
        "{}: resuming would drop its column \"{}\"; write to another file, and name both afterwards",
        source.string(), printable(*earlier.other_columns().begin()));
  }
  for (const Measurement& row : earlier.rows()) {
    if (const auto conflict = origin.conflict(row))
      throw BadInput("{}: cannot resume: {}; write to another file, or remove this one", source.string(),
                     *conflict);
  }
  return earlier.rows();
}

}  // namespace

Journal::Journal(const fs::path& path, bool resume, Origin origin) : origin_(std::move(origin)), file_(path) {
  if (resume) resume_from(path);
  file_.start_with(csv_text(rows_));
}

void Journal::resume_from(const fs::path& path) {
  const fs::path partial = PendingFile::partial_path(path);
  const bool is_stale = fs::exists(path) && fs::last_write_time(partial) < fs::last_write_time(path);
  std::string text = is_stale ? "" : text_of(partial);
  text.erase(text.rfind('\n') + 1);  // A killed process may leave half a row.
  for (Measurement& row : resumable_rows(text, partial, origin_)) keep(std::move(row));

  std::vector<Measurement> finished;
  try {
    finished = resumable_rows(text_of(path), path, origin_);
  } catch (const BadInput&) {
    // Otherwise the interrupted sweep set out to replace that file.
    if (rows_.empty()) throw;
  }
  std::erase_if(finished, [&](const Measurement& row) { return has(row); });
  for (Measurement& row : finished) keep(std::move(row));
}

void Journal::keep(Measurement row) {
  keys_.emplace(row.series_key(), row.round);
  rows_.push_back(std::move(row));
}

void Journal::add(Measurement row) {
  origin_.stamp(row);
  file_.append(csv_row(row));
  keep(std::move(row));
}

void Journal::close() {
  rows_.empty() ? file_.discard() : file_.commit();
}

}  // namespace lockstep::benchmarks
