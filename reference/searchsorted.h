#pragma once

#include <algorithm>

#include "reference/order.h"

namespace lockstep::reference {

template <class T>
bool rows_are_sorted(ConstView<T, 2> tables) {
  const std::int64_t size = tables.dimension(1);
  for (const T* table = tables.data(); table != tables.data() + tables.size(); table += size) {
    if (!std::is_sorted(table, table + size, is_below<T>)) return false;
  }
  return true;
}

/// A row of `queries` goes with the same row of `tables`.
template <class T>
void searchsorted(ConstView<T, 2> tables, ConstView<T, 2> queries, bool left,
                  View<std::int64_t, 2> positions) {
  const std::int64_t size = tables.dimension(1);
#pragma omp parallel for if (queries.size() >= kParallelFrom)
  for (std::int64_t i = 0; i < queries.size(); ++i) {
    const T* table = tables.data() + i / queries.dimension(1) * size;
    const T* found = left ? std::lower_bound(table, table + size, queries(i), is_below<T>)
                          : std::upper_bound(table, table + size, queries(i), is_below<T>);
    positions(i) = found - table;
  }
}

}  // namespace lockstep::reference
