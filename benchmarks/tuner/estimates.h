// What each algorithm is likely to cost on shapes that were not measured.
#pragma once

#include <span>
#include <vector>

#include "benchmarks/tuner/sample.h"

namespace lockstep::benchmarks {

using MeasuredShapes = std::span<const TunedShape* const>;

/// Sets the costs of `asked` to what the measured shapes suggest. Doubt raises a cost.
void estimate_costs(const TuningData& data, MeasuredShapes measured, std::vector<Sample>& asked);

}  // namespace lockstep::benchmarks
