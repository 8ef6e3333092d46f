// The configurations that a search chooses among.
#pragma once

#include <string>
#include <vector>

namespace lockstep::benchmarks {

inline constexpr std::size_t kMaxConfigurations = 10'000;

using Coordinates = std::vector<double>;

/// Places each configuration in a unit cube. A number stands by its rank among the parameter's values, and
/// any other value has a dimension of its own.
std::vector<Coordinates> coordinates_of(const std::vector<std::string>& configurations);

/// Each algorithm with each combination of the `thresholds`, which read "max_sample=512,2048". Throws
/// BadInput.
std::vector<std::string> with_thresholds(std::vector<std::string> algorithms,
                                         const std::vector<std::string>& thresholds);

}  // namespace lockstep::benchmarks
