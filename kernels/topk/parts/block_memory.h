// The shared memory of a block that selects: working space for the parts, then room for entries.
#pragma once

#include <cstddef>

#include "kernels/simt/simt.h"
#include "kernels/topk/parts/entry.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

inline constexpr unsigned kBinsPerThread = 4;
inline constexpr unsigned kMaxFinalists = 64;

/// The bin of a histogram in which the running count reaches a target.
template <class Index>
struct BoundaryBin {
  unsigned bin;
  Index before;
  Index inside;
};

template <class Entry>
struct alignas(16) BlockMemory {
  using Key = typename Entry::Key;
  using Index = typename Entry::Index;

  Entry finalists[kMaxFinalists];
  Entry cut;
  Key highest_keys[simt::kWarpSize];
  Key lowest_keys[simt::kWarpSize];
  Index partial_sums[simt::kWarpSize];
  BoundaryBin<Index> boundary;
  Index counter;
  unsigned finalist_count;

  SIMT_HOST_DEVICE static constexpr std::size_t bytes(unsigned threads, std::size_t entries) {
    return sizeof(BlockMemory) + std::size_t{threads} * kBinsPerThread * sizeof(Index) +
           entries * sizeof(Entry);
  }

  SIMT_DEVICE static BlockMemory& get() { return *simt::shared_memory<BlockMemory>(); }
  SIMT_DEVICE static Index* histogram() { return simt::shared_memory<Index>(sizeof(BlockMemory)); }
  SIMT_DEVICE static Entry* entries() { return simt::shared_memory<Entry>(bytes(simt::block_size(), 0)); }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
