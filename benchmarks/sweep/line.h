// Workloads that differ in one word.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/model/workload.h"

namespace lockstep::benchmarks {

using harness::Workload;

using Sizes = std::vector<std::int64_t>;

/// A workload that is named after its words.
Workload make_workload(const std::string& op, const std::string& dtype, const std::string& params);

struct Line {
  std::string op;
  std::string dtype;
  std::string fixed;  ///< The other words.
  std::string axis;
  std::string only_algorithm = {};
  harness::Clock clock = harness::Clock::Cold;

  /// The line of a workload that has an axis.
  static Line through(const Workload& workload);

  [[nodiscard]] Workload at(std::int64_t value) const;
  /// Adds a workload for each of the values that lies within the bounds.
  void add_to(std::vector<Workload>& workloads, const Sizes& values, std::int64_t min = 0,
              std::int64_t max = INT64_MAX) const;
  /// Such as "topk float32 rows=64 cols=4096, along k".
  [[nodiscard]] std::string title() const;
};

/// Where a workload that has an axis lies on it.
std::int64_t position_of(const Workload& workload);

/// first, first * factor and so on, up to `last`.
Sizes geometric(std::int64_t first, std::int64_t last, std::int64_t factor);

}  // namespace lockstep::benchmarks
