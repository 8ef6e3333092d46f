// Fills the gaps between measured shapes. A small tree fitted to those alone hands a gap to whichever
// algorithm won beside it, however badly that does a little further on.
#pragma once

#include <vector>

#include "benchmarks/tuner/sample.h"

namespace lockstep::benchmarks {

/// Sets the costs of `asked` to what a forest of random trees expects of their features.
void estimate_costs(const std::vector<Sample>& measured, std::vector<Sample>& asked);

/// Shapes between and around the measured ones, with such costs.
/// The same measurements always give the same shapes.
std::vector<Sample> imagine_samples(const std::vector<Sample>& measured, std::size_t count);

}  // namespace lockstep::benchmarks
