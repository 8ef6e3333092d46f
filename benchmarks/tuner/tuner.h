// Fits a rule for one operation, and judges it on shapes that it did not see.
#pragma once

#include <string>
#include <vector>

#include "benchmarks/tuner/tree.h"

namespace lockstep::benchmarks {

inline constexpr double kFarBehind = 1.25;
inline constexpr std::size_t kDefaultFolds = 5;

/// The time that a rule takes over that of the best algorithm.
struct TimeLost {
  std::string rule;
  std::size_t shapes = 0;
  double mean = 1;             ///< Geometric.
  std::size_t far_behind = 0;  ///< Shapes past kFarBehind.
  double worst = 1;
  std::string worst_workload = {};
};

struct TunedRule {
  const TuningData* data = nullptr;
  Tree tree;
  std::vector<TimeLost> losses;
};

/// Unseen shapes are those of a cross-validation, which takes two folds or more. Workloads with the same
/// features share a fold.
TunedRule tune(const TuningData& data, std::size_t max_leaves, std::size_t folds = kDefaultFolds);

}  // namespace lockstep::benchmarks
