// One block finds the exact ranks of a list of entries in shared memory.
#pragma once

#include "kernels/topk/cluster/counting.h"
#include "kernels/topk/parts/block_sort.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

/// Calls `emit(rank, score)` for each of at most kMaxPairwise scores. Passes one barrier.
template <class Emit>
SIMT_DEVICE void rank_pairwise(const ScoreList& list, const KeyCodec& codec, Emit emit) {
  constexpr unsigned kLanes = kThreads / kMaxPairwise;
  constexpr unsigned kPerStep = 4;
  Ranked* entries = Workbench::get().pairwise;
  if (const unsigned i = simt::thread_index(); i < kMaxPairwise)
    entries[i] =
        choose(i < list.count, ranked(list.scores[min_of(i, list.count - 1)], codec), Ranked::lowest());
  simt::sync_block();

  if (simt::warp_index() * (simt::kWarpSize / kLanes) >= list.count) return;
  const unsigned own = simt::thread_index() / kLanes;
  const Ranked entry = entries[own];
  unsigned rank = 0;
  SIMT_NO_UNROLL
  for (unsigned first = simt::thread_index() % kLanes * kPerStep; first < list.count;
       first += kLanes * kPerStep) {
    const auto others = simt::load_vector<Ranked, kPerStep>(entries + first);
    SIMT_UNROLL
    for (const Ranked& other : others.at) rank += outranks(other, entry) ? 1 : 0;
  }
  SIMT_UNROLL
  for (unsigned distance = 1; distance < kLanes; distance *= 2) rank += simt::shuffle_xor(rank, distance);
  if (own < list.count && simt::thread_index() % kLanes == 0) emit(rank, list.scores[own]);
}

/// Sorts runs as long as a block can, and adds up each entry's ranks in all of them.
template <class Emit>
SIMT_DEVICE void rank_by_merging(Ranked* entries, unsigned count, Emit emit) {
  constexpr unsigned kRun = kThreads * kSortItems;
  simt::mark<"topk.cluster_merges">();
  SIMT_NO_UNROLL
  for (unsigned run = 0; run < count; run += kRun) block_sort(entries + run, min_of(count - run, kRun));
  SIMT_NO_UNROLL
  for (unsigned i = simt::thread_index(); i < count; i += kThreads) {
    const Ranked entry = entries[i];
    unsigned rank = i % kRun;
    SIMT_NO_UNROLL
    for (unsigned run = 0; run < count; run += kRun) {
      const auto is_above = [&](unsigned probe) { return outranks(entries[run + probe], entry); };
      if (i - run >= kRun) rank += partition_point(0U, min_of(count - run, kRun), is_above);
    }
    emit(rank, entry);
  }
}

/// For scores that `place` left in the order of their bins: calls `emit(rank, score)` for each, after
/// comparing it with those of its bin. Returns false instead if that would take long, or if one of the first
/// `unordered_bins` is in use. Either way it fills `entries`.
template <class Binning, class Emit>
SIMT_DEVICE bool rank_within_bins(const Score* placed, const Binning& bins, unsigned unordered_bins,
                                  const Boundary& boundary, bool sorted, const KeyCodec& codec,
                                  Ranked* entries, Emit emit) {
  for (unsigned i = simt::thread_index(); i < boundary.own.end; i += kThreads)
    entries[i] = ranked(placed[i], codec);
  const std::uint32_t* bin_ends = Workbench::get().histogram;
  const auto span_of = [&](unsigned bin) { return Span{bin == 0 ? 0 : bin_ends[bin - 1], bin_ends[bin]}; };
  std::uint32_t fullest[] = {span_of(unordered_bins).begin > 0 ? kAllOnes<std::uint32_t> : 0};
  for (unsigned bin = simt::thread_index(); bin <= boundary.bin; bin += kThreads)
    fullest[0] = max_of(fullest[0], span_of(bin).size());
  block_maxima(fullest);
  if (sorted && fullest[0] > kMaxPairwise) return false;

  SIMT_NO_UNROLL
  for (unsigned i = simt::thread_index(); i < boundary.own.end; i += kThreads) {
    const Span span = sorted || i >= boundary.own.begin ? span_of(bins.bin_of(placed[i])) : Span{i, i};
    emit(span.begin + count_outranking(entries + span.begin, span.size(), entries[i]), placed[i]);
  }
  return true;
}

/// Calls `emit(rank, score or entry)` for at least the best k of a longer list. Unless `sorted`, ranks below
/// k may be in any order. `spare` and `entries` have room for the list in whole runs, and `entries` may
/// overlap it.
template <class Bits, class Emit>
SIMT_DEVICE void rank_by_bins(const ScoreList& list, unsigned k, bool sorted, const KeyCodec& codec,
                              Score* spare, Ranked* entries, Emit emit) {
  simt::mark<"topk.cluster_ranks_by_bin">();
  clear_histogram();
  WindowBins<Bits> bins(list, [](const Score&) { return true; }, codec);
  const Boundary boundary = place_by_key(list, bins, k, kMaxPairwise, Crew::alone(), spare);
  simt::sync_block();
  if (!rank_within_bins(spare, bins, kAbove, boundary, sorted, codec, entries, emit))
    rank_by_merging(entries, boundary.own.end, emit);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
