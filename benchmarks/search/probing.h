// Finds the sizes that a configuration can run by planning calls, which costs neither data nor time.
#pragma once

#include <string>
#include <vector>

#include "benchmarks/measure.h"

namespace lockstep::benchmarks {

/// As the column `needs` has them, such as "cols<=4096 cols%4==0", for the worker's first implementation. It
/// must run the `workloads`, of which each size is varied alone.
std::string find_needs(harness::Worker& worker, const std::vector<Workload>& workloads,
                       const std::string& algorithm);

}  // namespace lockstep::benchmarks
