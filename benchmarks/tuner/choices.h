// What a rule says at one leaf of its tree, for whatever writes it out.
#pragma once

#include <vector>

#include "benchmarks/tuner/tree.h"

namespace lockstep::benchmarks {

struct Choice {
  std::size_t algorithm;
  Needs guards;  ///< Those of its needs that are not already known to hold.
};

/// The ranges of the features that lead to a node.
class Region {
 public:
  explicit Region(const TuningData& data);

  /// The region of a branch of `node`.
  [[nodiscard]] Region beyond(const Tree& node, std::size_t side) const;
  /// The first whose guards hold is chosen. If the last has any, there are shapes that none can run.
  [[nodiscard]] std::vector<Choice> choices(const Tree& leaf) const;

 private:
  const TuningData* data_;
  std::vector<harness::PolicyCondition> ranges_;  ///< By feature.
};

}  // namespace lockstep::benchmarks
