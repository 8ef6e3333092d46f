// Shrinks a failure through a worker, which survives candidates that crash or hang.
#pragma once

#include <string>
#include <vector>

#include "harness/worker/worker.h"

namespace lockstep::properties {

struct Failure {
  harness::Case test_case;
  harness::Finding finding;
};

/// The last failure returned has the original's fault. A memory error often needs size only to do its damage,
/// so a smaller case with another symptom may come before it. Ctrl-C ends the search with what it has.
std::vector<Failure> minimize(harness::Worker& worker, const Failure& failure, const std::string& declaration,
                              double seconds);

}  // namespace lockstep::properties
