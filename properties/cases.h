// Generated cases, for the fuzzer and for the properties.
#pragma once

#include <cstdint>
#include <string>

#include "harness/model/case.h"
#include "harness/model/declaration.h"

namespace rc {
template <class T>
class Gen;
}

namespace lockstep::properties {

inline constexpr std::int64_t kDefaultMaxElements = std::int64_t{1} << 18;

/// Draws a case of about `budget` elements or fewer, with the functions of draw.h.
using Generator = harness::Case (*)(std::int64_t budget);
void register_generator(const std::string& op, Generator generator);

/// What to draw from.
struct CaseSpace {
  std::string op;
  std::int64_t max_elements = kDefaultMaxElements;  ///< Most cases are small, and a few come close to this.
  harness::Declaration declaration = {};
};

/// The generator does not shrink: sizes, k and offsets depend on each other, which RapidCheck's shrinking
/// handles badly. fuzz/shrink.h does that job. If the declaration is too narrow to hit, a case may lie
/// outside it.
rc::Gen<harness::Case> case_generator(const CaseSpace& space);

/// Case number `index` of a seed. It depends on nothing else, so shards need no coordination.
harness::Case generate_case(const CaseSpace& space, std::uint64_t seed, std::uint64_t index);

}  // namespace lockstep::properties
