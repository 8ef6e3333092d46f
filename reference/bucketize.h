#pragma once

#include <algorithm>
#include <limits>
#include <span>

#include "reference/order.h"

namespace lockstep::reference {

/// Every value of every dtype, and so every comparison, is exact in a long double.
template <class T>
long double exactly(T value) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return static_cast<float>(value);
  }
}

template <class T>
void bucketize(ConstView<T, 1> data, std::span<const float> boundaries, View<std::int32_t, 1> buckets) {
#pragma omp parallel for if (data.size() >= kParallelFrom)
  for (std::int64_t i = 0; i < data.size(); ++i) {
    const auto above =
        std::upper_bound(boundaries.begin(), boundaries.end(), exactly(data(i)), is_below<long double>);
    buckets(i) = static_cast<std::int32_t>(above - boundaries.begin());
  }
}

}  // namespace lockstep::reference
