#include "benchmarks/sweep/journal.h"

#include <sstream>

#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;
namespace fs = std::filesystem;

std::vector<Measurement> earlier_rows(const fs::path& path, const std::string& device) {
  const fs::path partial = PendingFile::partial_path(path);
  const bool was_interrupted = fs::exists(partial);
  const fs::path& source = was_interrupted ? partial : path;
  if (!fs::exists(source)) return {};

  std::ostringstream contents;
  contents << open_for_reading(source).rdbuf();
  std::string text = contents.str();
  // A killed process may leave half a row.
  if (was_interrupted) text.erase(text.rfind('\n') + 1);
  if (text.empty()) return {};

  Measurements earlier;
  earlier.read(std::istringstream(text), source);
  if (!earlier.other_columns().empty()) {
    throw BadInput(
        "{}: resuming would drop its column \"{}\"; write to another file, and name both afterwards",
        source.string(), printable(*earlier.other_columns().begin()));
  }
  for (const std::string& other : devices_of(earlier.rows())) {
    if (lower_case(other) != lower_case(device))
      throw BadInput("{}: it was measured on {}, and this is {}", source.string(), printable(other), device);
  }
  return earlier.rows();
}

}  // namespace

Journal::Journal(const fs::path& path, bool resume, const std::string& device)
    : rows_(resume ? earlier_rows(path, device) : std::vector<Measurement>{}), file_(path, csv_text(rows_)) {
  for (const Measurement& row : rows_) keys_.emplace(row.series_key(), row.round);
}

void Journal::add(const Measurement& row) {
  file_.append(csv_row(row));
  keys_.emplace(row.series_key(), row.round);
  rows_.push_back(row);
}

void Journal::close() {
  rows_.empty() ? file_.discard() : file_.commit();
}

}  // namespace lockstep::benchmarks
