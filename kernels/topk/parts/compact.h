// Gives the entries that pass a test consecutive slots, in no particular order.
#pragma once

#include "kernels/simt/collectives.h"
#include "kernels/topk/parts/block_memory.h"
#include "kernels/topk/parts/sources.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

/// For one batch of each lane of a warp. `reserve(count)` is called by the whole warp if any entry passes,
/// and returns the first of `count` slots, or kAllOnes to drop them. Then `store(slot, entry)` gets each.
template <class Entry, unsigned Size, class Keep, class Reserve, class Store>
SIMT_DEVICE void compact_batch(const Batch<Entry, Size>& batch, Keep keep, Reserve reserve, Store store) {
  using Slot = decltype(reserve(0U));
  if constexpr (Size <= 4) {
    // Neighbouring lanes get neighbouring slots, so stores to global memory coalesce.
    unsigned votes[Size];
    unsigned total = 0;
    SIMT_UNROLL
    for (unsigned i = 0; i < Size; ++i) {
      votes[i] = simt::ballot(batch.live[i] && keep(batch.entries[i]));
      total += simt::popcount(votes[i]);
    }
    if (total == 0) return;
    Slot first = reserve(total);
    if (first == kAllOnes<Slot>) return;
    SIMT_UNROLL
    for (unsigned i = 0; i < Size; ++i) {
      const bool kept = (votes[i] >> simt::lane_index() & 1) != 0;
      if (kept) store(first + simt::popcount(votes[i] & simt::lanes_below()), batch.entries[i]);
      first += simt::popcount(votes[i]);
    }
  } else {
    // One scan for the batch costs less than a vote for each entry.
    unsigned kept = 0;
    SIMT_UNROLL
    for (unsigned i = 0; i < Size; ++i) {
      if (batch.live[i] && keep(batch.entries[i])) kept |= 1U << i;
    }
    if (simt::ballot(kept != 0) == 0) return;
    const auto sum = simt::warp_prefix_sum(simt::popcount(kept));
    const Slot first = reserve(sum.total);
    if (first == kAllOnes<Slot>) return;
    Slot slot = first + sum.before;
    SIMT_UNROLL
    for (unsigned i = 0; i < Size; ++i) {
      if ((kept & 1U << i) != 0) store(slot++, batch.entries[i]);
    }
  }
}

/// Takes slots from `counter`, which counts every entry that passes, stored or not.
template <class Source, class Index, class Keep, class Store>
SIMT_DEVICE void compact_with(Index* counter, const Source& source, Keep keep,
                              std::type_identity_t<Index> capacity, Store store) {
  const auto reserve = [&](unsigned count) {
    const Index first = simt::warp_reserve(counter, count);
    return first + count <= capacity ? first : kAllOnes<Index>;
  };
  source.for_each_batch([&](const auto& batch) { compact_batch(batch, keep, reserve, store); });
}

/// For a whole block. Returns how many entries pass. If that is more than `capacity`, some were not stored.
template <class Source, class Keep, class Store, class Entry = typename Source::Entry>
SIMT_DEVICE typename Entry::Index compact(const Source& source, Keep keep, typename Entry::Index capacity,
                                          Store store) {
  auto* counter = &BlockMemory<Entry>::get().counter;
  if (simt::thread_index() == 0) *counter = 0;
  simt::sync_block();
  compact_with(counter, source, keep, capacity, store);
  simt::sync_block();
  const auto count = *counter;
  simt::sync_block();
  return count;
}

template <class Source, class Entry>
SIMT_DEVICE unsigned collect(const Source& source, const Entry& cut, Entry* entries, unsigned capacity) {
  return static_cast<unsigned>(compact(
      source, [&](const Entry& entry) { return reaches(entry, cut); }, capacity,
      [&](auto slot, const Entry& entry) { entries[slot] = entry; }));
}

/// Moves the entries that reach `cut` to the front of their array in shared memory.
template <class Entry>
SIMT_DEVICE void compact_in_place(Entry* entries, unsigned count, const Entry& cut) {
  constexpr unsigned kPerThread = 4;
  auto* counter = &BlockMemory<Entry>::get().counter;
  if (simt::thread_index() == 0) *counter = 0;
  for (unsigned first = 0; first < count; first += simt::block_size() * kPerThread) {
    Batch<Entry, kPerThread> batch;
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      const unsigned position = first + i * simt::block_size() + simt::thread_index();
      batch.live[i] = position < count;
      batch.entries[i] = batch.live[i] ? entries[position] : Entry::lowest();
    }
    simt::sync_block();  // Slots never run ahead of what has been read.
    compact_batch(
        batch, [&](const Entry& entry) { return reaches(entry, cut); },
        [&](unsigned wanted) { return simt::warp_reserve(counter, wanted); },
        [&](auto slot, const Entry& entry) { entries[slot] = entry; });
  }
  simt::sync_block();
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
