// What an operation contributes to the built-in suites.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "benchmarks/sweep/line.h"
#include "benchmarks/sweep/shape_draws.h"
#include "benchmarks/sweep/suites.h"

namespace lockstep::benchmarks {

/// A line of the suite `sizes`.
struct SizedLine {
  Line line;
  std::int64_t step_bytes;  ///< The input that one step along the axis adds.
  std::int64_t least = 1;
  bool tries_data_kinds = false;
};

struct OperationShapes {
  using Adder = std::function<void(std::vector<Workload>&, const SuiteContext&)>;

  std::vector<SizedLine> sizes;
  Adder more_sizes = {};  ///< What is no line.
  Adder shared_memory = {};
  Adder crossover = {};
  std::function<Workload(ShapeDraws&)> random;
  /// Operations with more algorithms, and more features that matter, get more random shapes.
  int random_share = 1;
};

void register_shapes(const std::string& op, OperationShapes shapes);
/// In the order of their registration.
const std::vector<std::pair<std::string, OperationShapes>>& all_shapes();

// For the suite `sizes`.
std::int64_t largest_bytes(const SuiteContext& context);

// For the suite `shared-memory`.
inline constexpr std::int64_t kClassicBytes = 16384;
inline constexpr std::int64_t kBytesWithoutOptIn = 49152;
/// Counts of items that lie on each side of those two and of the card's own limit, and between them.
Sizes counts_across_thresholds(std::int64_t item_bytes, const SuiteContext& context);

// For the suite `crossover`.
inline std::int64_t crossover_elements(const SuiteContext& context) {
  return context.emulated() ? 2048 : std::int64_t{1} << 24;
}

}  // namespace lockstep::benchmarks
