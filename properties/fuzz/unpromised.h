// After a pass, a brief look at inputs and promises that the declaration leaves out.
#pragma once

#include <optional>
#include <string>

#include "harness/worker/worker.h"
#include "properties/cases.h"

namespace lockstep::properties {

struct Weakness {
  std::string what;  ///< Such as "NaN".
  std::string key;   ///< With `value`, which is JSON, the declaration that shows it.
  std::string value;
};

/// Tries each key of the declaration's `also_try`. Only wrong results and faults count: an implementation may
/// refuse what it never promised.
std::vector<Weakness> find_weaknesses(harness::Worker& worker, const CaseSpace& space,
                                      const std::string& declaration, const std::string& algorithm,
                                      std::uint64_t seed);

}  // namespace lockstep::properties
