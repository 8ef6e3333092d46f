// Says whether a second set of measurements is slower than a first. docs/gating.md gives the method.
#pragma once

#include <lockstep/names.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "benchmarks/gate/change.h"
#include "benchmarks/measurement.h"
#include "harness/support/errors.h"

namespace lockstep::benchmarks {

/// The gravest first. A row that is Failed or Unsupported has a time in neither file.
enum class Outcome { Wrong, Slower, Missing, Failed, Unclear, Faster, Same, New, Unsupported };

/// One workload, clock, implementation and algorithm.
struct ComparedRow {
  const Measurement* row = nullptr;
  Outcome outcome = Outcome::Same;
  std::optional<double> base_us = std::nullopt;
  std::optional<double> new_us = std::nullopt;
  std::optional<Change> change = std::nullopt;
  std::string note = {};
  /// Whether its times are the row's `wall_us`. Noise on the host then decides nothing.
  bool is_wall_column = false;

  [[nodiscard]] Clock clock() const { return is_wall_column ? Clock::Wall : row->workload.clock; }
};

struct Comparison {
  std::vector<ComparedRow> rows;  ///< In the order of their outcomes.
  harness::ExitStatus status = harness::ExitStatus::Inconclusive;
  std::string conclusion;
};

/// `threshold` is the share by which a row may be slower. The result points into the arguments.
Comparison compare(const std::vector<Measurement>& base, const std::vector<Measurement>& changed,
                   double threshold);

}  // namespace lockstep::benchmarks

template <>
struct lockstep::Names<lockstep::benchmarks::Outcome> {
  static constexpr std::array kAll{"wrong",  "slower", "missing", "failed",     "unclear",
                                   "faster", "same",   "new",     "unsupported"};
};
