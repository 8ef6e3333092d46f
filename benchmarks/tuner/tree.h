// A decision tree that chooses an algorithm from a shape's features.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "benchmarks/tuner/sample.h"

namespace lockstep::benchmarks {

struct Tree {
  /// None for a leaf. Otherwise the first takes the shapes whose feature is at most the threshold.
  std::vector<Tree> branches = {};
  std::size_t feature = 0;
  std::int64_t threshold = 0;
  /// A leaf's algorithms. The first ran on all of its shapes that meet its needs, if any did. Later ones are
  /// for shapes past its limits.
  std::vector<std::size_t> ranking = {};

  [[nodiscard]] bool is_leaf() const { return branches.empty(); }
  /// For the first branch.
  [[nodiscard]] harness::PolicyCondition condition() const { return {.feature = feature, .max = threshold}; }
  [[nodiscard]] std::size_t side_of(std::span<const std::int64_t> features) const {
    return features[feature] <= threshold ? 0 : 1;
  }
  [[nodiscard]] const Tree& leaf_for(std::span<const std::int64_t> features) const {
    return is_leaf() ? *this : branches[side_of(features)].leaf_for(features);
  }
  [[nodiscard]] std::size_t leaves() const {
    return is_leaf() ? 1 : branches[0].leaves() + branches[1].leaves();
  }
};

/// Minimises the time lost, and counts large losses for more. It has more than `max_leaves` only where that
/// is the one way to keep an algorithm from shapes that it cannot run. There must be at least one shape.
/// It is also fitted to `scattered`, and to imagined shapes between the measured ones.
Tree fit_tree(const TuningData& data, std::span<const TunedShape* const> shapes,
              std::span<const Sample> scattered, std::size_t max_leaves);

}  // namespace lockstep::benchmarks
