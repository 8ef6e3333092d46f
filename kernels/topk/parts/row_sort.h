// The segmented radix sort behind the classic `sort` of both top-k operations.
#pragma once

#include "kernels/common/execution.h"
#include "kernels/simt/radix_sort.h"
#include "kernels/topk/parts/rows.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

/// Rows packed into arrays of (key, column). Keys are as wide as the elements, so narrow types sort sooner.
template <class Bits>
struct PackedRows {
  Bits* keys;
  std::uint32_t* columns;
  int* begins;
  int* ends;

  SIMT_DEVICE void put(std::int64_t place, const typename Row<Bits>::Entry& entry) const {
    keys[place] = static_cast<Bits>(entry.key >> kKeyShift<Bits>);
    columns[place] = entry.index;
  }

  [[nodiscard]] SIMT_DEVICE typename Row<Bits>::Entry at(std::int64_t place) const {
    return {static_cast<KeyOf<Bits>>(KeyOf<Bits>{keys[place]} << kKeyShift<Bits>), columns[place]};
  }
};

/// Has `pack(packed)` fill arrays of `count` places, and returns them with every row sorted.
template <class Bits, class Pack>
PackedRows<Bits> pack_and_sort(std::int64_t rows, std::int64_t count, Execution& execution, Pack pack) {
  PackedRows<Bits> packed{execution.scratch<Bits>(count), execution.scratch<std::uint32_t>(count),
                          execution.scratch<int>(rows), execution.scratch<int>(rows)};
  simt::SegmentedSort<Bits> sort{.count = static_cast<int>(count),
                                 .segments = static_cast<int>(rows),
                                 .begins = packed.begins,
                                 .ends = packed.ends,
                                 .keys = {packed.keys, execution.scratch<Bits>(count)},
                                 .values = {packed.columns, execution.scratch<std::uint32_t>(count)}};
  pack(packed);
  execution.run(sort);
  packed.keys = sort.keys.current;
  packed.columns = sort.values.current;
  return packed;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
