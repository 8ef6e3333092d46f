// Shapes that nobody measured. A tree fitted to the measured ones alone hands each gap between them to
// whichever algorithm won beside it, however badly that does a little further on.
#pragma once

#include <span>
#include <vector>

#include "benchmarks/tuner/estimates.h"

namespace lockstep::benchmarks {

/// How many it takes to place the thresholds of a tree.
std::size_t shapes_to_imagine(std::size_t measured, std::size_t max_leaves);

/// Shapes like those of the suite random, and the same ones for the same data.
std::vector<Workload> scattered_workloads(const TuningData& data, std::size_t count, bool emulated);

/// Those of `count` scattered shapes that lie within the measured range of every feature. They have no costs.
std::vector<Sample> scattered_shapes(const TuningData& data, std::size_t count);

/// Shapes between and around the measured ones, and the same ones each time. They have no costs.
std::vector<Sample> shapes_between(MeasuredShapes measured, std::size_t count);

}  // namespace lockstep::benchmarks
