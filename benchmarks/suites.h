// The built-in lists of workloads.
#pragma once

#include <string>
#include <vector>

#include "benchmarks/workload.h"

namespace lockstep::benchmarks {

struct Suite {
  std::string name;
  std::string default_algorithm;
  /// The emulator gets small sizes.
  std::vector<Workload> (*workloads)(bool emulated);
};

const std::vector<Suite>& suites();

}  // namespace lockstep::benchmarks
