// Short tables in a block's shared memory, searched without branches.
#pragma once

#include "kernels/searchsorted/search.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

inline constexpr unsigned kMaxSharedKeys = 4096;

/// Copies the keys of `count` entries, from `first` on, to the start of shared memory.
template <class Bits, unsigned Threads>
SIMT_DEVICE void stage_keys(const Search& search, std::int64_t first, unsigned count) {
  constexpr unsigned kLoads = 5;
  for (unsigned own = simt::thread_index(); own < count; own += kLoads * Threads) {
    const Bits* source = static_cast<const Bits*>(search.tables) + first + own;
    Bits loaded[kLoads] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < kLoads; ++i) {
      if (own + i * Threads < count) loaded[i] = source[i * Threads];
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kLoads; ++i) {
      if (own + i * Threads < count)
        simt::shared_memory<KeyOf<Bits>>()[own + i * Threads] = search.codec.encode(loaded[i]);
    }
  }
}

/// Counts, for each probe, the keys that are at most it among the `size` from its start on. The first step
/// leaves a power of two of answers. Each further one is a load at a constant offset, a comparison and an
/// addition, and a thread's searches overlap.
template <class Key, unsigned Count>
SIMT_DEVICE void count_staged(const unsigned (&starts)[Count], unsigned size, const Key (&probes)[Count],
                              std::uint32_t (&counts)[Count]) {
  // Offsets in bytes: with pointers, nvcc forgets that they are to shared memory and computes in 64 bits.
  constexpr unsigned kBytes = sizeof(Key);
  const unsigned answers = (1U << simt::bit_width(size)) / 2;
  unsigned offsets[Count];
  SIMT_UNROLL
  for (unsigned i = 0; i < Count; ++i) {
    offsets[i] = starts[i] * kBytes;
    if (size > 0 && simt::shared_memory<Key>(offsets[i])[answers - 1] <= probes[i])
      offsets[i] += (size + 1 - answers) * kBytes;
  }
  SIMT_UNROLL
  for (unsigned step = kMaxSharedKeys / 2; step > 0; step /= 2) {
    if (step >= answers) continue;
    SIMT_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      if (simt::shared_memory<Key>(offsets[i])[step - 1] <= probes[i]) offsets[i] += step * kBytes;
    }
  }
  SIMT_UNROLL
  for (unsigned i = 0; i < Count; ++i) counts[i] = offsets[i] / kBytes - starts[i];
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
