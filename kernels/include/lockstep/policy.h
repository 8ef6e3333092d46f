// How `Auto` chooses an algorithm. A policy is a plain value: copy the default, edit it, pass it in.
// Its conditions test features, which `feature_of(problem, feature)` gives for any valid problem.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace lockstep {

/// Holds where `min <= feature <= max`.
template <class Feature>
struct Condition {
  Feature feature{};
  std::int64_t min = 0;
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
};

template <class Feature>
constexpr Condition<Feature> at_least(Feature feature, std::int64_t min) {
  return {.feature = feature, .min = min};
}

template <class Feature>
constexpr Condition<Feature> at_most(Feature feature, std::int64_t max) {
  return {.feature = feature, .max = max};
}

template <class Algorithm, class Feature>
struct Rule {
  Algorithm algorithm{};
  std::vector<Condition<Feature>> conditions;
};

template <class Algorithm, class Feature>
struct Policy {
  /// `Auto` takes the first rule whose conditions all hold and whose algorithm supports the problem. If
  /// there is none, it takes an algorithm without limits, so a policy affects speed alone.
  std::vector<Rule<Algorithm, Feature>> rules;
  /// The number of multiprocessors to size grids for; 0 asks the device.
  std::int64_t multiprocessors = 0;
  /// The multiprocessors of the card that the rules were fitted on, or 0 to apply them as they stand. On a
  /// card with half as many, features that count the work to share out count double.
  std::int64_t fitted_multiprocessors = 0;
};

}  // namespace lockstep
