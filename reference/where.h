#pragma once

#include <span>
#include <vector>

#include "reference/order.h"

namespace lockstep::reference {

/// The flat positions of the elements that are not equal to zero.
template <class T>
std::vector<std::int64_t> true_positions(ConstView<T, 1> mask) {
  std::vector<std::int64_t> positions;
  for (std::int64_t i = 0; i < mask.size(); ++i) {
    if (mask(i) != T(0)) positions.push_back(i);
  }
  return positions;
}

/// Fills `coordinates` from the first of the positions.
inline void unravel(std::span<const std::int64_t> positions, std::span<const std::int64_t> shape,
                    View<std::int64_t, 2> coordinates) {
#pragma omp parallel for if (coordinates.size() >= kParallelFrom)
  for (std::int64_t row = 0; row < coordinates.dimension(0); ++row) {
    std::int64_t rest = positions[row];
    for (std::int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
      coordinates(row, axis) = rest % shape[axis];
      rest /= shape[axis];
    }
  }
}

}  // namespace lockstep::reference
