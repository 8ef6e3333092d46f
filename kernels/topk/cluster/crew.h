// The blocks that select together, which are a cluster or a single one, and the shared memory that they meet
// in.
#pragma once

#include "kernels/simt/collectives.h"
#include "kernels/topk/cluster/scores.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

inline constexpr unsigned kOwnBins = 4;
inline constexpr unsigned kBins = kThreads * kOwnBins;
/// The cluster searches its histograms in two steps: among the blocks of this many bins, then within one.
inline constexpr unsigned kCoarseBin = simt::kWarpSize;
/// The most scores that are ranked by comparing all pairs.
inline constexpr unsigned kMaxPairwise = 128;

/// The start of a block's shared memory.
struct alignas(16) Workbench {
  /// Counts, which then become each bin's next place. Each lane has a spare bin at the end.
  std::uint32_t histogram[kBins + simt::kWarpSize];
  /// The scores of this block that come before each bin, and before each coarse bin, for others to read.
  std::uint32_t starts[kBins + kOwnBins];
  std::uint32_t coarse_starts[kBins / kCoarseBin];
  /// Sums of those over the cluster, a word a lane.
  static constexpr unsigned kSums = 5;
  std::uint32_t sums[kSums][simt::kWarpSize];
  std::uint32_t partials[4][kWarps];
  Ranked pairwise[kMaxPairwise];
  Packed maxima;
  Packed boundary;
  std::uint32_t finalist_count;

  SIMT_DEVICE static Workbench& get() { return *simt::shared_memory<Workbench>(); }
};

SIMT_DEVICE void sync_cluster() {
  simt::arrive_in_cluster();
  simt::sync_block();  // Racecheck takes no order from a relaxed arrival, and this one hides in the wait.
  simt::wait_for_cluster();
}

/// Leaves each of `values`, on which a warp agrees, at its maximum over the block. Passes one barrier.
template <unsigned Count>
SIMT_DEVICE void maxima_of_warps(std::uint32_t (&values)[Count]) {
  auto& partials = Workbench::get().partials;
  if (simt::lane_index() == 0) {
    SIMT_UNROLL
    for (unsigned i = 0; i < Count; ++i) partials[i][simt::warp_index()] = values[i];
  }
  simt::sync_block();
  SIMT_UNROLL
  for (unsigned i = 0; i < Count; ++i) values[i] = simt::warp_max(partials[i][simt::lane_index() % kWarps]);
}

/// The same, where each thread has its own.
template <unsigned Count>
SIMT_DEVICE void block_maxima(std::uint32_t (&values)[Count]) {
  SIMT_UNROLL
  for (unsigned i = 0; i < Count; ++i) values[i] = simt::warp_max(values[i]);
  maxima_of_warps(values);
}

struct Crew {
  unsigned members;
  unsigned member;
  /// The member that this warp reads from. Warps take the members in turn.
  unsigned peer;

  SIMT_DEVICE static Crew alone() { return {1, 0, 0}; }

  SIMT_DEVICE void sync() const {
    if (members == 1) return simt::sync_block();
    sync_cluster();
  }

  /// As block_maxima, over the crew. A barrier of the cluster must pass before the next call.
  SIMT_DEVICE void maxima(std::uint32_t (&values)[2]) const {
    block_maxima(values);
    if (members == 1) return;
    Packed& own = Workbench::get().maxima;
    if (simt::thread_index() == 0) own = {{values[0], values[1]}};
    sync_cluster();
    const auto other = simt::load_vector<std::uint32_t, 2>(
        simt::in_cluster_member(own.at, min_of(simt::lane_index(), members - 1)));
    SIMT_UNROLL
    for (unsigned i = 0; i < 2; ++i) values[i] = simt::warp_max(other.at[i]);
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
