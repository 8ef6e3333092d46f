// For `guided` on a table far larger than the L2 cache: puts the queries roughly in order, so that those
// which need one line of the table ask for it at about the same time.
//
// Each tile of queries is ordered alone, and cut into runs. The copy holds every tile's first run, then every
// tile's second, and so on. Like tiles have like quantiles, so that needs no count over all of them.
#pragma once

#include "kernels/searchsorted/guide.h"
#include "kernels/simt/collectives.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

template <class Bits>
struct Regrouping {
  static constexpr unsigned kThreads = 512;
  static constexpr unsigned kPerThread = 16;
  static constexpr unsigned kTile = kThreads * kPerThread;
  static constexpr unsigned kRun = 32;

  std::int64_t tiles;
  Bits* queries;
  std::uint32_t* positions;
  std::uint16_t* ranks;  ///< Of each query within its tile.

  static Regrouping in_scratch(const Search& search, Execution& execution) {
    const auto tiles = ceil_div<std::int64_t>(search.queries_per_table, kTile);
    return {tiles, execution.scratch<Bits>(tiles * kTile), execution.scratch<std::uint32_t>(tiles * kTile),
            execution.scratch<std::uint16_t>(tiles * kTile)};
  }

  /// The same search, of the copy.
  [[nodiscard]] Search applied_to(Search search) const {
    search.queries = queries;
    search.queries_per_table = tiles * kTile;
    search.positions = {positions, false};
    return search;
  }

  SIMT_DEVICE static unsigned own(unsigned i) { return i * kThreads + simt::thread_index(); }
  [[nodiscard]] SIMT_DEVICE std::int64_t place_of(std::int64_t tile, unsigned rank) const {
    return (rank / kRun * tiles + tile) * kRun + rank % kRun;
  }
};

/// A counting sort of each tile, with a bin for each thread.
template <class Bits>
struct RegroupKernel {
  using Groups = Regrouping<Bits>;
  static constexpr unsigned kMaxThreads = Groups::kThreads;
  static constexpr unsigned kMinBlocks = 2;
  struct Memory {
    Bits ordered[Groups::kTile];
    Zone zones[kZones];
    unsigned bins[kMaxThreads];
    unsigned partial_sums[simt::kWarpSize];
  };

  Guide<Bits> guide;
  Groups groups;

  SIMT_DEVICE void run() const {
    if (guide.findings->queries_are_ordered) return;
    simt::mark<"searchsorted.regrouped_queries">();
    Memory& memory = *simt::shared_memory<Memory>();
    guide.stage_zones(memory.zones);
    for (std::int64_t tile = simt::block_index(); tile < groups.tiles; tile += simt::grid_size())
      order(tile, memory);
  }

  SIMT_DEVICE void order(std::int64_t tile, Memory& memory) const {
    const std::int64_t first = tile * Groups::kTile;
    const Bits* given = static_cast<const Bits*>(guide.search.queries) + first;
    const auto last = static_cast<unsigned>(
        min_of<std::int64_t>(guide.search.queries_per_table - first, Groups::kTile) - 1);
    Bits queries[Groups::kPerThread];
    SIMT_UNROLL
    for (unsigned i = 0; i < Groups::kPerThread; ++i) queries[i] = given[min_of(Groups::own(i), last)];
    memory.bins[simt::thread_index()] = 0;
    simt::sync_block();

    const auto range = guide.findings->range;
    const std::uint32_t per_cell = kAllOnes<std::uint32_t> / guide.density.cell_count(guide.size());
    // Two to a register.
    std::uint32_t bins[Groups::kPerThread / 2] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < Groups::kPerThread; ++i) {
      const std::uint32_t cell = range.cell_of(memory.zones, guide.search.codec.encode_ascending(queries[i]));
      const unsigned bin = simt::multiply_high(cell * per_cell, kMaxThreads);
      simt::atomic_add(&memory.bins[bin], 1);
      bins[i / 2] |= bin << i % 2 * 16;
    }
    simt::sync_block();
    unsigned& own_bin = memory.bins[simt::thread_index()];
    own_bin = simt::block_prefix_sum(own_bin, memory.partial_sums).before;
    simt::sync_block();
    SIMT_UNROLL
    for (unsigned i = 0; i < Groups::kPerThread; ++i) {
      const unsigned rank = simt::atomic_add(&memory.bins[bins[i / 2] >> i % 2 * 16 & 0xffff], 1);
      memory.ordered[rank] = queries[i];
      groups.ranks[first + Groups::own(i)] = static_cast<std::uint16_t>(rank);
    }
    simt::sync_block();
    SIMT_UNROLL
    for (unsigned i = 0; i < Groups::kPerThread; ++i)
      groups.queries[groups.place_of(tile, Groups::own(i))] = memory.ordered[Groups::own(i)];
  }
};

/// Hands each query its position.
template <class Bits>
struct UngroupKernel {
  using Groups = Regrouping<Bits>;
  static constexpr unsigned kMaxThreads = Groups::kThreads;
  static constexpr unsigned kMinBlocks = 2;
  static constexpr std::size_t kSharedBytes = Groups::kTile * sizeof(std::uint32_t);

  Guide<Bits> guide;
  Groups groups;

  SIMT_DEVICE void run() const {
    if (guide.findings->queries_are_ordered) return;
    auto* by_rank = simt::shared_memory<std::uint32_t>();
    for (std::int64_t tile = simt::block_index(); tile < groups.tiles; tile += simt::grid_size()) {
      const std::int64_t first = tile * Groups::kTile;
      std::uint32_t positions[Groups::kPerThread];
      unsigned ranks[Groups::kPerThread];
      SIMT_UNROLL
      for (unsigned i = 0; i < Groups::kPerThread; ++i) {
        positions[i] = groups.positions[groups.place_of(tile, Groups::own(i))];
        ranks[i] = groups.ranks[first + Groups::own(i)];
      }
      SIMT_UNROLL
      for (unsigned i = 0; i < Groups::kPerThread; ++i) by_rank[Groups::own(i)] = positions[i];
      simt::sync_block();
      SIMT_UNROLL
      for (unsigned i = 0; i < Groups::kPerThread; ++i) {
        if (first + Groups::own(i) < guide.search.queries_per_table)
          guide.search.positions.store(first + Groups::own(i), by_rank[ranks[i]]);
      }
      simt::sync_block();
    }
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
