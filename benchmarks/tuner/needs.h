// What an algorithm needs of a shape to run it at all. A rule tests that wherever it chooses the algorithm.
#pragma once

#include <string>
#include <vector>

#include "benchmarks/tuner/shapes.h"

namespace lockstep::benchmarks {

/// Fills in the divisors and the needs, and extends each shape's features. `stated` has each algorithm's
/// column `needs`. To those it adds any divisibility that explains where an algorithm did not run, or where
/// it won. Throws BadInput.
void learn_needs(TuningData& data, const std::vector<std::string>& stated);

}  // namespace lockstep::benchmarks
