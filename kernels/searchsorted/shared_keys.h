// Tables in a block's shared memory, searched without branches.
#pragma once

#include "kernels/searchsorted/search.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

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
        simt::shared_memory<KeyOf<Bits>>()[own + i * Threads] = search.codec.encode_ascending(loaded[i]);
    }
  }
}

/// How many answers a search has left after each of its steps, from the last one back. Halving powers of two
/// would send a warp's early probes all to one bank, so past 32 any five steps in a row differ in their
/// lowest set bit.
SIMT_HOST_DEVICE constexpr unsigned answers_left(unsigned rung) {
  constexpr unsigned kAnswers[] = {1,   2,   4,    8,    16,   32,    63,    125,  249,
                                   497, 993, 1984, 3966, 7930, 15858, 31714, 63425};
  return kAnswers[rung];
}

inline constexpr unsigned kRungs = 16;
inline constexpr unsigned kMaxStagedKeys = answers_left(kRungs) - 1;

/// Counts, for each probe, the keys that are at most it among the `size` from its start on. Each step is a
/// load at a constant offset, a comparison and an addition, and a thread's searches overlap.
template <unsigned MaxSize, class Key, unsigned Count>
SIMT_DEVICE void count_staged(const unsigned (&starts)[Count], unsigned size, const Key (&probes)[Count],
                              std::uint32_t (&counts)[Count]) {
  static_assert(MaxSize <= kMaxStagedKeys);
  // Offsets in bytes: with pointers, nvcc forgets that they are to shared memory and computes in 64 bits.
  constexpr unsigned kBytes = sizeof(Key);
  unsigned offsets[Count];
  SIMT_UNROLL
  for (unsigned i = 0; i < Count; ++i) offsets[i] = starts[i] * kBytes;
  const auto narrow = [&](unsigned answers, unsigned left) {
    SIMT_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      if (simt::shared_memory<Key>(offsets[i])[left - 1] <= probes[i])
        offsets[i] += (answers - left) * kBytes;
    }
  };
  // The first step leaves a rung's answers, so that all others are constants.
  unsigned most = 0;
  SIMT_UNROLL
  for (unsigned rung = 0; rung < kRungs; ++rung) {
    if (answers_left(rung) <= MaxSize && answers_left(rung) <= size) most = answers_left(rung);
  }
  if (size > 0) narrow(size + 1, most);
  SIMT_UNROLL
  for (unsigned rung = kRungs - 1; rung > 0; --rung) {
    if (answers_left(rung) <= MaxSize && answers_left(rung) <= size)
      narrow(answers_left(rung), answers_left(rung - 1));
  }
  SIMT_UNROLL
  for (unsigned i = 0; i < Count; ++i) counts[i] = offsets[i] / kBytes - starts[i];
}

/// The same for probes in order, from the start of shared memory. A warp's then share their early steps, so
/// banks do not matter, and plain halving takes fewer instructions. The first step leaves a power of two.
template <unsigned MaxSize, class Key, unsigned Count>
SIMT_DEVICE void count_staged_in_order(unsigned size, const Key (&probes)[Count],
                                       std::uint32_t (&counts)[Count]) {
  constexpr unsigned kBytes = sizeof(Key);
  const unsigned answers = (1U << simt::bit_width(size)) / 2;
  const Key middle = size > 0 ? simt::shared_memory<Key>()[answers - 1] : 0;
  SIMT_UNROLL
  for (unsigned i = 0; i < Count; ++i)
    counts[i] = middle <= probes[i] ? (size + 1 - max_of(answers, 1U)) * kBytes : 0;
  SIMT_UNROLL
  for (unsigned step = MaxSize / 2; step > 0; step /= 2) {
    if (step >= answers) continue;
    SIMT_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      if (simt::shared_memory<Key>(counts[i])[step - 1] <= probes[i]) counts[i] += step * kBytes;
    }
  }
  SIMT_UNROLL
  for (unsigned i = 0; i < Count; ++i) counts[i] /= kBytes;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
