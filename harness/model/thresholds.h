// An algorithm's name may go on with thresholds, as in "filter policy.max_sample=512". That makes each
// setting an algorithm of its own, to be fuzzed, timed and chosen.
#pragma once

#include <string>
#include <string_view>

namespace lockstep::harness {

inline std::string without_thresholds(std::string_view algorithm) {
  return std::string(algorithm.substr(0, algorithm.find(" policy.")));
}

}  // namespace lockstep::harness
