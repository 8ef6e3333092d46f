// A block's merge sort of entries in shared memory, best first.
#pragma once

#include "kernels/simt/simt.h"
#include "kernels/topk/parts/find_cut.h"
#include "kernels/topk/parts/sorting_network.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

/// Odd, so that threads that each store a run of entries hit different banks.
inline constexpr unsigned kSortItems = 9;

/// The room that sorting `count` entries needs: whole runs.
constexpr std::int64_t sort_room(std::int64_t count) {
  return round_up<std::int64_t>(count, kSortItems);
}

/// The smallest block that can sort `count` entries.
constexpr unsigned sort_threads(std::int64_t count) {
  return power_of_two_within(ceil_div<std::int64_t>(count, kSortItems), simt::kWarpSize, simt::kMaxBlockSize);
}

/// How many of the first `taken` entries of a merge come from its first run. `entry_at` covers the runs
/// [begin, middle) and [middle, end).
template <class Index, class EntryAt>
SIMT_DEVICE Index merge_path(EntryAt entry_at, Index begin, Index middle, Index end, Index taken) {
  return partition_point(
      taken - min_of(taken, end - middle), min_of(taken, middle - begin),
      [&](Index probe) { return !outranks(entry_at(middle + taken - 1 - probe), entry_at(begin + probe)); });
}

template <class Entry>
SIMT_DEVICE Entry entry_or_lowest(const Entry* entries, unsigned position, unsigned end) {
  Entry entry = Entry::lowest();
  if (position < end) entry = {entries[position].key, entries[position].index};
  return entry;
}

/// The kSortItems entries from `position` on in the merge of [begin, middle) and [middle, end).
template <class Entry>
SIMT_DEVICE void merge_into_registers(const Entry* entries, unsigned begin, unsigned middle, unsigned end,
                                      unsigned position, Entry (&items)[kSortItems]) {
  const auto entry_at = [&](unsigned i) { return entries[i]; };
  unsigned a = begin + merge_path(entry_at, begin, middle, end, position - begin);
  unsigned b = middle + position - a;
  Entry head_a = entry_or_lowest(entries, a, middle);
  Entry head_b = entry_or_lowest(entries, b, end);
  SIMT_UNROLL
  for (unsigned i = 0; i < kSortItems; ++i) {
    const bool from_b = outranks(head_b, head_a);
    items[i] = choose(from_b, head_b, head_a);
    a += from_b ? 0 : 1;
    b += from_b ? 1 : 0;
    const Entry next = entry_or_lowest(entries, from_b ? b : a, from_b ? end : middle);
    head_a = choose(from_b, head_a, next);
    head_b = choose(from_b, next, head_b);
  }
}

/// Between two barriers, each thread that has a run puts it back.
template <class Entry>
SIMT_DEVICE void store_runs(Entry* entries, unsigned count, const Entry (&items)[kSortItems]) {
  const unsigned first = simt::thread_index() * kSortItems;
  simt::sync_block();
  if (first < count) {
    SIMT_UNROLL
    for (unsigned i = 0; i < kSortItems; ++i) entries[first + i] = {items[i].key, items[i].index};
  }
  simt::sync_block();
}

/// `count` is at most kSortItems a thread, and the array has sort_room(count) places.
template <class Entry>
SIMT_DEVICE void block_sort(Entry* entries, unsigned count) {
  const unsigned first = simt::thread_index() * kSortItems;
  Entry items[kSortItems];
  SIMT_UNROLL
  for (unsigned i = 0; i < kSortItems; ++i) items[i] = entry_or_lowest(entries, first + i, count);
  if (first < count) sort_in_registers(items);
  for (unsigned run_threads = 1;; run_threads *= 2) {
    store_runs(entries, count, items);
    const unsigned run = run_threads * kSortItems;
    if (run >= count) return;
    if (first < count) {
      const unsigned begin = (simt::thread_index() & ~(2 * run_threads - 1)) * kSortItems;
      merge_into_registers(entries, begin, min_of(begin + run, count), min_of(begin + 2 * run, count), first,
                           items);
    }
  }
}

/// Up to this many entries, counting those above each is quicker than merging.
SIMT_DEVICE unsigned rank_by_counting_limit() {
  return max_of(simt::block_size() / 4, 96);
}

/// Calls `emit(rank, entry)` for the best `wanted` entries. The conditions are those of block_sort.
template <class Entry, class Emit>
SIMT_DEVICE void emit_in_order(Entry* entries, unsigned count, unsigned wanted, Emit emit) {
  if (count <= rank_by_counting_limit()) {
    for (unsigned i = simt::thread_index(); i < count; i += simt::block_size()) {
      const unsigned rank = count_outranking(entries, count, entries[i]);
      if (rank < wanted) emit(rank, entries[i]);
    }
    return;
  }
  block_sort(entries, count);
  for (unsigned i = simt::thread_index(); i < wanted; i += simt::block_size()) emit(i, entries[i]);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
