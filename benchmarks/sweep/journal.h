// The CSV of a sweep while it is being written.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/sweep/origin.h"
#include "harness/support/files.h"

namespace lockstep::benchmarks {

/// Each row is on disk, in `<path>.partial`, as soon as it is added.
class Journal {
 public:
  /// With `resume`, it starts from the rows of a finished sweep and of one that was interrupted since, which
  /// must be of this origin. Throws BadInput.
  Journal(const std::filesystem::path& path, bool resume, Origin origin);

  /// Whether there is a row of the same workload, implementation, algorithm and round.
  [[nodiscard]] bool has(const Measurement& row) const {
    return keys_.contains({row.series_key(), row.round});
  }
  [[nodiscard]] const std::vector<Measurement>& rows() const { return rows_; }

  /// Stamps the row with the origin.
  void add(Measurement row);
  /// Puts the file in its place, unless it has no rows.
  void close();

 private:
  void resume_from(const std::filesystem::path& path);
  void keep(Measurement row);

  Origin origin_;
  harness::PendingFile file_;
  std::vector<Measurement> rows_;
  std::set<std::pair<std::string, std::int64_t>> keys_;
};

}  // namespace lockstep::benchmarks
