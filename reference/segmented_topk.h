#pragma once

#include "reference/topk.h"

namespace lockstep::reference {

/// `bounds` is [segments, 2] of begin and end.
template <class T>
void segmented_topk(ConstView<T, 1> data, ConstView<std::int64_t, 2> bounds, bool largest, View<T, 2> values,
                    View<std::int64_t, 2> indices) {
  const std::int64_t k = values.dimension(1);
  values.setConstant(T(0));
  indices.setConstant(-1);
#pragma omp parallel for schedule(dynamic, 16) if (data.size() >= kParallelFrom)
  for (std::int64_t segment = 0; segment < bounds.dimension(0); ++segment) {
    const auto length = static_cast<std::size_t>(bounds(segment, 1) - bounds(segment, 0));
    const std::size_t winners = std::min(length, static_cast<std::size_t>(k));
    topk_of_row<T>({data.data() + bounds(segment, 0), length}, largest,
                   {values.data() + segment * k, winners}, {indices.data() + segment * k, winners});
  }
}

}  // namespace lockstep::reference
