// Generated cases, for the fuzzer and for the properties.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "harness/model/case.h"
#include "harness/model/declaration.h"

namespace rc {
template <class T>
class Gen;
}

namespace lockstep::properties {

/// Most cases are small, and a few come close to this. aims.h makes the larger ones.
inline constexpr std::int64_t kUsualMaxElements = std::int64_t{1} << 16;

/// Draws a case of about `budget` elements or fewer, with the functions of draw.h.
using Generator = harness::Case (*)(std::int64_t budget);
void register_generator(const std::string& op, Generator generator);

/// What to draw from.
struct CaseSpace {
  std::string op;
  std::optional<std::int64_t> max_elements =
      {};  ///< A cap on all cases, which the usual ones then reach too.
  harness::Declaration declaration = {};
};

/// A case with its setup, within the DeclaredScope of draw.h. Fixed sizes may exceed `budget`, and listed
/// ones stay within `max_elements` if they can.
harness::Case draw_whole_case(const std::string& op, std::int64_t budget, std::int64_t max_elements);

/// The generator does not shrink: sizes, k and offsets depend on each other, which RapidCheck's shrinking
/// handles badly. fuzz/shrink.h does that job. If the declaration is too narrow to hit, a case may lie
/// outside it.
rc::Gen<harness::Case> case_generator(const CaseSpace& space);

/// Case number `index` of a seed. It depends on nothing else, so shards need no coordination.
harness::Case generate_case(const CaseSpace& space, std::uint64_t seed, std::uint64_t index);

}  // namespace lockstep::properties
