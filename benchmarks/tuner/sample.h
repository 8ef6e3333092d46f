// A shape, measured or imagined, with what choosing each algorithm for it costs.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <valarray>
#include <vector>

#include "benchmarks/tuner/shapes.h"

namespace lockstep::benchmarks {

/// Above what any shapes can lose, so that no gain in time makes up for one unusable choice.
inline constexpr double kUnusableCost = 1e7;

/// About that of taking four times as long.
inline constexpr double kHopelessCost = 14;

/// One for each algorithm.
using Costs = std::valarray<double>;

/// `loss` is the logarithm of a slowdown. Past about 13% it counts many times over, which holds the worst
/// case down.
inline double cost_of_loss(double loss) {
  constexpr double kTailStart = 0.12;
  constexpr double kTailWeight = 10;
  return loss + kTailWeight * std::max(loss - kTailStart, 0.0);
}

inline double cost_of(double slowdown) {
  return slowdown == kUnusable ? kUnusableCost : cost_of_loss(std::log(slowdown));
}

struct Sample {
  std::vector<std::int64_t> features;
  Costs costs;

  /// For sums that one unusable or hopeless choice must not swamp.
  [[nodiscard]] Costs capped_costs() const {
    return costs.apply([](double cost) { return std::min(cost, kHopelessCost); });
  }
};

inline Sample sample_of(const TunedShape& shape) {
  return {shape.features, Costs(shape.slowdowns.data(), shape.slowdowns.size()).apply(cost_of)};
}

}  // namespace lockstep::benchmarks
