// From a guessed cut to a row's winners, through a buffer of candidates in shared memory.
#pragma once

#include "kernels/topk/parts/block_sort.h"
#include "kernels/topk/parts/compact.h"
#include "kernels/topk/parts/find_cut.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

/// Fills `candidates` with the best entries of the source: at least row.k, and at most `capacity`. A good
/// guess makes that one pass. A bad one costs time, never exactness.
template <class Row, class Source, class Entry>
SIMT_DEVICE unsigned gather_candidates(const Row& row, const Source& source, Entry guess, Entry* candidates,
                                       unsigned capacity) {
  while (true) {
    const unsigned count = collect(source, guess, candidates, capacity);
    if (row.k <= count && count <= capacity) return count;
    if (count > capacity) {
      simt::mark<"topk.too_many_candidates">();
    } else {
      simt::mark<"topk.too_few_candidates">();
    }
    guess = find_cut(source, row.length, row.k, capacity - row.k);
  }
}

/// Writes the entries that reach `cut`, which must be `count`, from rank `first` on.
template <class Row, class Source, class Entry>
SIMT_DEVICE void write_unsorted(const Row& row, const Source& source, const Entry& cut,
                                typename Row::Index first, typename Row::Index count) {
  compact(
      source, [&](const Entry& entry) { return reaches(entry, cut); }, count,
      [&](auto slot, const Entry& entry) { row.write(first + slot, entry); });
}

/// Writes the best row.k of `count` candidates. To sort them, the block needs sort_threads(row.k) threads.
template <class Row, class Entry>
SIMT_DEVICE void write_winners(const Row& row, Entry* candidates, unsigned count, bool sorted) {
  const bool few = count <= rank_by_counting_limit();
  const bool worth_sorting_all =
      sorted && count <= min_of(row.k + row.k / 8, simt::block_size() * kSortItems);
  if (!few && !worth_sorting_all) {
    const auto source = entry_array(candidates, count);
    const Entry cut = count == row.k ? Entry::lowest() : find_cut(source, row.length, row.k, 0);
    if (!sorted) return write_unsorted(row, source, cut, 0, row.k);
    compact_in_place(candidates, count, cut);
    count = row.k;
  }
  emit_in_order(candidates, count, row.k, [&](unsigned rank, const Entry& entry) { row.write(rank, entry); });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
