// Chooses what to measure next. Most shapes lie deep in one algorithm's ground, and teach the tuner nothing.
#pragma once

#include <vector>

#include "benchmarks/tuner/tuner.h"

namespace lockstep::benchmarks {

/// Up to `count` unmeasured shapes from the range of the suite random, on which the rule is most likely to
/// lose time. The same measurements always give the same shapes.
std::vector<Workload> doubtful_workloads(const TunedRule& tuned, std::size_t count, bool emulated);

}  // namespace lockstep::benchmarks
