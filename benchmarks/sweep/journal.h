// The CSV of a sweep while it is being written.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/measurement.h"
#include "harness/support/files.h"

namespace lockstep::benchmarks {

/// Each row is on disk, in `<path>.partial`, as soon as it is added.
class Journal {
 public:
  /// With `resume`, it starts from the rows of an interrupted sweep or else a finished one, which must be of
  /// this device. Throws BadInput.
  Journal(const std::filesystem::path& path, bool resume, const std::string& device);

  /// Whether there is a row of the same workload, implementation, algorithm and round.
  [[nodiscard]] bool has(const Measurement& row) const {
    return keys_.contains({row.series_key(), row.round});
  }
  [[nodiscard]] const std::vector<Measurement>& rows() const { return rows_; }

  void add(const Measurement& row);
  /// Puts the file in its place, unless it has no rows.
  void close();

 private:
  std::vector<Measurement> rows_;
  std::set<std::pair<std::string, std::int64_t>> keys_;
  harness::PendingFile file_;
};

}  // namespace lockstep::benchmarks
