// A tuned policy lists the leaves of a tree, so a condition that fails for one rule fails for a long run of
// those after it. Skipping such runs takes a scan of a thousand rules down to a few dozen.
#pragma once

#include <lockstep/policy.h>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace lockstep {

/// For each rule and each of its conditions, the next rule that may hold where that condition does not.
using RuleSkips = std::vector<std::vector<std::size_t>>;

template <class Algorithm, class Feature>
RuleSkips skips_of(const std::vector<Rule<Algorithm, Feature>>& rules) {
  RuleSkips skips(rules.size());
  for (std::size_t index = rules.size(); index-- > 0;) {
    for (const Condition<Feature>& failed : rules[index].conditions) {
      const auto fails_too = [&](const Condition<Feature>& other) {
        return other.feature == failed.feature && other.min >= failed.min && other.max <= failed.max;
      };
      std::size_t next = index + 1;
      while (next < rules.size()) {
        const auto& conditions = rules[next].conditions;
        const auto found = std::find_if(conditions.begin(), conditions.end(), fails_too);
        if (found == conditions.end()) break;
        next = skips[next][static_cast<std::size_t>(found - conditions.begin())];
      }
      skips[index].push_back(next);
    }
  }
  return skips;
}

}  // namespace lockstep
