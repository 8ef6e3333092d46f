// Fits a rule for one operation, and judges it on shapes that it did not see.
#pragma once

#include <optional>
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

/// Another algorithm that does as well, as far as timing can tell, on all the shapes that one is chosen for.
struct Tie {
  std::size_t chosen = 0;
  std::size_t other = 0;
  std::size_t shapes = 0;
  double ratio = 1;  ///< The other's time over the chosen one's, in geometric mean.
};

struct TunedRule {
  const TuningData* data = nullptr;
  Tree tree;
  std::vector<TimeLost> losses;
  std::vector<Tie> ties = {};
};

/// The first of the leaf's algorithms whose needs are met.
std::optional<std::size_t> chosen_for(const TuningData& data, const Tree& tree,
                                      std::span<const std::int64_t> features);

/// Unseen shapes are those of a cross-validation, which takes two folds or more. Workloads with the same
/// features share a fold.
TunedRule tune(const TuningData& data, std::size_t max_leaves, std::size_t folds = kDefaultFolds);

}  // namespace lockstep::benchmarks
