// Fills the gaps between measured shapes. A small tree fitted to those alone hands a gap to whichever
// algorithm won beside it, however badly that does a little further on.
#pragma once

#include <span>
#include <vector>

#include "benchmarks/tuner/sample.h"

namespace lockstep::benchmarks {

using MeasuredShapes = std::span<const TunedShape* const>;

/// Sets the costs of `asked` to what the measured shapes suggest. Doubt raises a cost.
void estimate_costs(MeasuredShapes measured, std::vector<Sample>& asked);

/// Shapes between and around the measured ones, with such costs.
/// The same measurements always give the same shapes.
std::vector<Sample> imagine_samples(MeasuredShapes measured, std::size_t count);

}  // namespace lockstep::benchmarks
