// The segmented radix sort behind the classic `sort` of both top-k operations.
#pragma once

#include "kernels/common/execution.h"
#include "kernels/simt/radix_sort.h"
#include "kernels/topk/parts/stored_entries.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

template <class Bits>
struct PackedRows : StoredEntries<Bits> {
  int* begins;
  int* ends;
};

/// Has `pack(packed)` fill arrays of `count` places, and returns them with every row sorted. With
/// `is_one_run`, one row fills them all, and has no bounds.
template <class Bits, class Pack>
PackedRows<Bits> pack_and_sort(std::int64_t rows, std::int64_t count, bool is_one_run, Execution& execution,
                               Pack pack) {
  const std::int64_t bounds = is_one_run ? 0 : rows;
  PackedRows<Bits> packed{StoredEntries<Bits>::in_scratch(count, execution), execution.scratch<int>(bounds),
                          execution.scratch<int>(bounds)};
  simt::SegmentedSort<Bits> sort{.count = static_cast<int>(count),
                                 .segments = static_cast<int>(rows),
                                 .is_one_run = is_one_run,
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
