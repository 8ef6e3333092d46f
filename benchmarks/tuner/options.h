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
  /// `needs` are by algorithm.
  Options(const std::vector<Sample>& measured, std::vector<Needs> needs);

  [[nodiscard]] std::size_t size() const { return options_.size(); }

  /// With a cost for each option in place of each algorithm.
  [[nodiscard]] Sample priced(const Sample& sample) const;

  /// Those of the algorithm that an option comes to for a sample.
  [[nodiscard]] const Needs& needs_at(std::size_t option, const Sample& sample) const;

  /// The same choice as a tree over algorithms.
  [[nodiscard]] Tree as_tree(std::size_t option) const;

 private:
  /// Within its needs, an algorithm is known to run only on one side of a threshold.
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
    std::optional<std::size_t> stand_in = {};  ///< For what lies past its limit or fails its needs.
  };

  [[nodiscard]] std::optional<Limit> find_limit(std::vector<Sample> measured, std::size_t algorithm) const;
  [[nodiscard]] bool admits(std::size_t algorithm, const Sample& sample) const;

  std::vector<Needs> needs_;
  std::vector<std::optional<Limit>> limits_;
  std::vector<Option> options_;
};

}  // namespace lockstep::benchmarks
