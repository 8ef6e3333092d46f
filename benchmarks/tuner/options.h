// What a leaf can choose while a tree is fitted: an algorithm, or one up to its limit and another past it.
//
// A limit is the same in every leaf, so it is found once, from all the shapes. Left to the tree, it would be
// guessed anew from the few shapes of each branch.
#pragma once

#include <optional>
#include <vector>

#include "benchmarks/tuner/sample.h"
#include "benchmarks/tuner/tree.h"

namespace lockstep::benchmarks {

class Options {
 public:
  explicit Options(const std::vector<Sample>& measured);

  [[nodiscard]] std::size_t size() const { return options_.size(); }

  /// With a cost for each option in place of each algorithm.
  [[nodiscard]] Sample priced(const Sample& sample) const;

  /// The same choice as a tree over algorithms.
  [[nodiscard]] Tree as_tree(std::size_t option) const;

 private:
  /// An algorithm is known to run only on one side of a threshold.
  struct Limit {
    std::size_t feature;
    std::int64_t threshold;
    bool runs_above;

    [[nodiscard]] bool admits(const Sample& sample) const {
      return (sample.features[feature] > threshold) == runs_above;
    }
  };

  struct Option {
    std::size_t algorithm;
    std::optional<Limit> limit = {};
    std::size_t past_limit = 0;
  };

  static std::optional<Limit> find_limit(const std::vector<Sample>& measured, std::size_t algorithm);

  std::vector<std::optional<Limit>> limits_;
  std::vector<Option> options_;
};

}  // namespace lockstep::benchmarks
