// Grows the tree that costs least on some samples. Each leaf names one place in their costs.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "benchmarks/tuner/sample.h"
#include "benchmarks/tuner/tree.h"

namespace lockstep::benchmarks {

/// All the imagined samples together count up to this many times as much as the measured ones.
inline constexpr double kImaginedWeight = 8;

using Samples = std::vector<const Sample*>;

double cost_under(const Tree& tree, const Sample& sample);
std::array<Samples, 2> split(const Tree& node, const Samples& samples);

/// Between its passes it asks `recruit` for more samples, given the tree so far.
Tree grow_tree(Samples samples, std::size_t max_leaves, const std::function<Samples(const Tree&)>& recruit);

}  // namespace lockstep::benchmarks
