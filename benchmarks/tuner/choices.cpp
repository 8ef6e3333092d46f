#include "benchmarks/tuner/choices.h"

#include <algorithm>

namespace lockstep::benchmarks {

using harness::PolicyCondition;

Region::Region(const TuningData& data) : data_(&data) {
  for (std::size_t feature = 0; feature < data.shapes.front().features.size(); ++feature)
    ranges_.push_back({feature});
}

Region Region::beyond(const Tree& node, std::size_t side) const {
  Region narrower = *this;
  PolicyCondition& range = narrower.ranges_[node.feature];
  if (side == 0) {
    range.max = std::min(range.max, node.threshold);
  } else {
    range.min = std::max(range.min, node.threshold + 1);
  }
  return narrower;
}

std::vector<Choice> Region::choices(const Tree& leaf) const {
  std::vector<Choice> all;
  for (const std::size_t algorithm : leaf.ranking) {
    Choice choice{algorithm, {}};
    Region left = *this;
    for (const PolicyCondition& need : data_->needs[algorithm]) {
      PolicyCondition& range = left.ranges_[need.feature];
      if (need.min > range.min || need.max < range.max) choice.guards.push_back(need);
      range = {need.feature, std::max(range.min, need.min), std::min(range.max, need.max)};
    }
    const auto takes_all_that_is_left = [&](const Choice& earlier) {
      return std::ranges::all_of(earlier.guards, [&](const PolicyCondition& guard) {
        return guard.min <= left.ranges_[guard.feature].min && left.ranges_[guard.feature].max <= guard.max;
      });
    };
    const auto is_empty = [](const PolicyCondition& range) { return range.min > range.max; };
    if (std::ranges::none_of(left.ranges_, is_empty) && std::ranges::none_of(all, takes_all_that_is_left))
      all.push_back(choice);
  }
  return all;
}

}  // namespace lockstep::benchmarks
