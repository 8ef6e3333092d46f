#pragma once

#include <algorithm>
#include <ranges>
#include <span>

#include "reference/order.h"

namespace lockstep::reference {

/// Fills `values` and `indices`, which are equally long and no longer than the row, best first.
template <class T>
void topk_of_row(std::span<const T> row, bool largest, std::span<T> values, std::span<std::int64_t> indices) {
  const auto wins = [&](std::int64_t a, std::int64_t b) {
    if (is_below(row[a], row[b])) return !largest;
    if (is_below(row[b], row[a])) return largest;
    return a < b;
  };
  std::ranges::partial_sort_copy(std::views::iota(std::int64_t{0}, std::ssize(row)), indices, wins);
  std::ranges::transform(indices, values.begin(), [&](std::int64_t index) { return row[index]; });
}

template <class T>
void topk(ConstView<T, 2> data, bool largest, View<T, 2> values, View<std::int64_t, 2> indices) {
  const auto cols = static_cast<std::size_t>(data.dimension(1));
  const auto k = static_cast<std::size_t>(values.dimension(1));
  if (k == 0) return;
#pragma omp parallel for schedule(guided) if (data.size() >= kParallelFrom)
  for (std::int64_t row = 0; row < data.dimension(0); ++row) {
    topk_of_row<T>({&data(row, 0), cols}, largest, {&values(row, 0), k}, {&indices(row, 0), k});
  }
}

}  // namespace lockstep::reference
