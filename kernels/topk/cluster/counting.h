// Selection as a counting sort that stops at the bin of the k-th score. Each block of a crew ends with its
// sure winners at the front of an array, and after them its finalists, which are those of that bin.
#pragma once

#include "kernels/topk/cluster/finer_bins.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

/// The scores that come before a bin, and those that come before the next.
struct Span {
  unsigned begin;
  unsigned end;

  [[nodiscard]] SIMT_DEVICE unsigned size() const { return end - begin; }
};

/// The bin in which the running count reaches k.
struct Boundary {
  unsigned bin;
  Span crew;
  Span peer;
  Span own;
  unsigned earlier_winners;  ///< Of the members before this one.
  bool is_by_value = false;  ///< Whether the bins are ValueBins.
};

/// A barrier must pass before the counting.
SIMT_DEVICE void clear_histogram() {
  simt::store_vector(Workbench::get().histogram + simt::thread_index() * kOwnBins, Packed{});
}

/// After a barrier of the cluster, adds up the members' running counts where it takes to find the boundary.
SIMT_DEVICE Boundary search_cluster(unsigned k, const Crew& crew) {
  Workbench& bench = Workbench::get();
  auto& [low_coarse, high_coarse, begins, ends, earlier] = bench.sums;
  const unsigned lane = simt::lane_index();
  const bool adds = simt::warp_index() < crew.members;
  const Workbench& peer = *simt::in_cluster_member(&bench, crew.peer);
  if (adds) {
    const unsigned low = peer.coarse_starts[lane];
    const unsigned high = peer.coarse_starts[simt::kWarpSize + lane];
    simt::atomic_add(&low_coarse[lane], low);
    simt::atomic_add(&high_coarse[lane], high);
  }
  simt::sync_block();
  const unsigned first = kCoarseBin * (simt::popcount(simt::ballot(low_coarse[lane] < k)) +
                                       simt::popcount(simt::ballot(high_coarse[lane] < k)) - 1);
  const Span span{peer.starts[first + lane], peer.starts[first + lane + 1]};
  if (adds) {
    simt::atomic_add(&begins[lane], span.begin);
    simt::atomic_add(&ends[lane], span.end);
    simt::atomic_add(&earlier[lane], crew.peer < crew.member ? span.begin : 0);
  }
  simt::sync_block();
  const unsigned fine = simt::popcount(simt::ballot(begins[lane] < k)) - 1;
  Boundary boundary{.bin = first + fine,
                    .crew = {begins[fine], ends[fine]},
                    .peer = {simt::shuffle(span.begin, fine), simt::shuffle(span.end, fine)},
                    .own = {bench.starts[first + fine], bench.starts[first + fine + 1]},
                    .earlier_winners = earlier[fine]};
  // If the whole bin wins, as a sparse one often does, no finalists need be gathered.
  const unsigned earlier_with_bin = earlier[(fine + 1) % simt::kWarpSize];
  if (boundary.crew.end == k && fine + 1 < simt::kWarpSize) {
    boundary.crew.begin = boundary.crew.end;
    boundary.own.begin = boundary.own.end;
    boundary.earlier_winners = earlier_with_bin;
  }
  return boundary;
}

/// Counts the scores by bin, and leaves in the histogram how many of this block's come before each bin.
template <class Source, class Binning>
SIMT_DEVICE Boundary count_bins(Source& source, const Binning& binning, unsigned k, const Crew& crew) {
  Workbench& bench = Workbench::get();
  source.for_each_batch([&](const auto& batch, unsigned& lowest_bin) {
    lowest_bin = kBins;
    SIMT_UNROLL
    for (const Score& score : batch.entries) {
      const unsigned bin = binning.bin_of(score, batch.entries[0].index);
      simt::atomic_add(&bench.histogram[bin], 1);
      lowest_bin = min_of(lowest_bin, bin);
    }
  });
  simt::sync_block();

  const unsigned first_bin = simt::thread_index() * kOwnBins;
  const Packed counts = simt::load_vector(bench.histogram + first_bin);
  const unsigned own = counts.at[0] + counts.at[1] + counts.at[2] + counts.at[3];
  const unsigned inclusive = simt::warp_inclusive_sum(own);
  if (simt::lane_index() == simt::kWarpSize - 1) bench.partials[0][simt::warp_index()] = inclusive;
  simt::sync_block();
  const bool is_earlier = simt::lane_index() < simt::warp_index();
  const unsigned end = simt::warp_sum(is_earlier ? bench.partials[0][simt::lane_index()] : 0) + inclusive;
  Packed starts{{end - own}};
  SIMT_UNROLL
  for (unsigned i = 1; i < kOwnBins; ++i) starts.at[i] = starts.at[i - 1] + counts.at[i - 1];
  simt::store_vector(bench.histogram + first_bin, starts);

  if (crew.members > 1) {
    simt::store_vector(bench.starts + first_bin, starts);
    if (first_bin % kCoarseBin == 0) bench.coarse_starts[first_bin / kCoarseBin] = starts.at[0];
    if (first_bin + kOwnBins == kBins) bench.starts[kBins] = end;
    if (simt::warp_index() < Workbench::kSums) bench.sums[simt::warp_index()][simt::lane_index()] = 0;
    sync_cluster();
    return search_cluster(k, crew);
  }
  if (starts.at[0] < k && k <= end) {
    Packed found{{first_bin, starts.at[0], counts.at[0]}};
    SIMT_UNROLL
    for (unsigned i = 1; i < kOwnBins; ++i) {
      if (starts.at[i] < k) found = {{first_bin + i, starts.at[i], counts.at[i]}};
    }
    simt::store_vector(bench.boundary.at, found);
  }
  simt::sync_block();
  const Packed found = simt::load_vector(bench.boundary.at);
  const Span span{found.at[1], found.at[1] + found.at[2]};
  return {found.at[0], span, span, span, 0};
}

/// Stores the scores of the bins up to `last_bin` in order of their bins. The histogram then holds where each
/// of those bins ends.
template <class Source, class Binning>
SIMT_DEVICE void place(Source& source, const Binning& binning, unsigned last_bin, Score* placed) {
  const auto visit = [&]<class Batch>(const Batch& batch, unsigned& /*lowest_bin*/) {
    unsigned bins[Batch::kSize];
    unsigned places[Batch::kSize];
    SIMT_UNROLL
    for (unsigned i = 0; i < Batch::kSize; ++i) {
      bins[i] = binning.bin_of(batch.entries[i], batch.entries[0].index);
      // nvcc would branch around each atomic, so the losers count in a spare bin.
      const unsigned bin = bins[i] <= last_bin ? bins[i] : kBins + simt::lane_index();
      places[i] = simt::atomic_add(&Workbench::get().histogram[bin], 1);
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < Batch::kSize; ++i) {
      if (bins[i] <= last_bin) placed[places[i]] = batch.entries[i];
    }
  };
  source.for_each_batch(visit, last_bin);
}

/// Finds the `boundary`. If that holds at most `slack` scores, places the scores up to it and returns true.
/// Otherwise a barrier of the crew must pass before the next try.
template <class Source, class Binning>
SIMT_DEVICE bool try_place(Source& source, const Binning& bins, unsigned k, unsigned slack, const Crew& crew,
                           Score* placed, Boundary& boundary) {
  boundary = count_bins(source, bins, k, crew);
  if (boundary.crew.size() > slack) {
    clear_histogram();
    return false;
  }
  place(source, bins, boundary.bin, placed);
  return true;
}

/// Narrows `bins` until a try succeeds.
template <class Source, class Binning>
SIMT_DEVICE Boundary place_by_key(Source& source, Binning& bins, unsigned k, unsigned slack, const Crew& crew,
                                  Score* placed) {
  Boundary boundary{};
  while (!try_place(source, bins, k, slack, crew, placed, boundary)) {
    simt::mark<"topk.cluster_narrows_again">();
    bins = bins.within(source, boundary.bin, crew);
  }
  return boundary;
}

/// Places the best k scores of a crew, and fewer than `slack` more. The crew has at least k, and a clear
/// histogram. A barrier must pass before they are read.
template <FloatFormat Format, class Source>
SIMT_DEVICE Boundary place_best(Source& source, const ValueBins<Format>& bins, unsigned k, unsigned slack,
                                const KeyCodec& codec, const Crew& crew, Score* placed) {
  Boundary boundary{};
  if (try_place(source, bins, k, slack, crew, placed, boundary)) [[likely]] {
    boundary.is_by_value = true;
    return boundary;
  }
  KeyBins<Format> finer(source, bins, boundary.bin, codec, crew);
  if (finer.has_one_key()) {
    simt::mark<"topk.cluster_bins_ties">();
    if (try_place(source, TieBins<Format>{bins, boundary.bin}, k, slack, crew, placed, boundary))
      return boundary;
    crew.sync();
  }
  simt::mark<"topk.cluster_bins_by_key">();
  return place_by_key(source, finer, k, slack, crew, placed);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
