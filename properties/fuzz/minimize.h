// Shrinks a failure through a worker, which survives candidates that crash or hang.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "harness/worker/worker.h"
#include "properties/fuzz/budget.h"

namespace lockstep::properties {

struct Failure {
  harness::Case test_case;
  harness::Finding finding;
};

/// One way to run a candidate: once, many times, or after other cases.
using Attempt = std::function<std::optional<harness::Finding>(const harness::Case&)>;

/// Its symptom may change with the size of the case and the state of the process.
bool is_memory_error(harness::Fault fault);

/// The last failure returned has the original's fault. A memory error often needs size only to do its damage,
/// so a smaller case with another symptom may come before it. Hangs are shrunk under a much shorter time
/// limit, so the caller must confirm the result. Ctrl-C ends the search with what it has.
std::vector<Failure> minimize(harness::Worker& worker, const Failure& failure, const Attempt& attempt,
                              const Budget& budget);

}  // namespace lockstep::properties
