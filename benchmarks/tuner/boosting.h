// Estimates a number at some shapes from its values at others.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "benchmarks/draws.h"

namespace lockstep::benchmarks {

/// The logarithms of a shape's features, and then zeros. A fixed length lets the loops be vectorised. A
/// declared operation may have more features, but those that follow from others come last.
using Point = std::array<float, 12>;

/// To base 2, and -1 for a feature below 1.
float logarithm_of(std::int64_t feature);
Point point_of(std::span<const std::int64_t> features);

struct Observation {
  Point point;
  float value;
};

/// Gradient boosting (Friedman, 2001) of extremely randomised trees (Geurts, Ernst and Wehenkel, 2006).
/// There must be at least one observation.
std::vector<float> boosted_estimates(std::vector<Observation> known, std::span<const Point> asked,
                                     Draws& draws);

}  // namespace lockstep::benchmarks
