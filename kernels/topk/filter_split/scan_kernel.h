// Step 2 of filter_split: the one pass over the data. Sure winners go to the output, and entries inside the
// bracket become candidates and are counted by bin.
#pragma once

#include "kernels/topk/filter_split/state.h"
#include "kernels/topk/parts/compact.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::split {

inline constexpr unsigned kScanBlocksPerMultiprocessor = 4;

template <class Bits, class Index>
struct ScanKernel {
  using Row = typename State<Bits, Index>::Row;
  using Entry = typename Row::Entry;
  /// With fewer for narrow keys at wide positions, no block stages more than 32 KB.
  static constexpr unsigned kMaxThreads = sizeof(Bits) < 8 && sizeof(Index) == 8 ? 128 : 256;
  static constexpr unsigned kMinBlocks = kScanBlocksPerMultiprocessor;
  /// Each warp gathers up to one whole batch in shared memory, so that global counters are rarely touched.
  static constexpr unsigned kStagedPerWarp = kVectorsPerBatch<Bits> * Row::kPerVector * simt::kWarpSize;
  static constexpr unsigned kStaged = kStagedPerWarp * (kMaxThreads / simt::kWarpSize);

  State<Bits, Index> state;
  std::int64_t share_count;

  [[nodiscard]] std::size_t shared_bytes() const {
    return (kStaged + state.max_splitters) * sizeof(Entry) + state.max_splitters * sizeof(Index);
  }

  SIMT_DEVICE static Entry* splitters() { return simt::shared_memory<Entry>() + kStaged; }
  [[nodiscard]] SIMT_DEVICE Index* histogram() const {
    return reinterpret_cast<Index*>(splitters() + state.max_splitters);
  }

  SIMT_DEVICE void run() const {
    for (std::int64_t index = simt::block_index(); index < share_count; index += simt::grid_size()) {
      const Share share = state.share(index);
      if (share.position >= 0) scan(share);
    }
  }

  SIMT_DEVICE void scan(const Share& share) const {
    const unsigned bins = state.brackets[share.position].splitter_count;
    for (unsigned bin = simt::thread_index(); bin < bins; bin += kMaxThreads) {
      splitters()[bin] = state.splitters_of(share.position)[bin];
      histogram()[bin] = 0;
    }
    simt::sync_block();

    const Row row = state.row(share.position);
    const Entry cut = splitters()[bins - 1];
    Entry* staged = simt::shared_memory<Entry>() + simt::warp_index() * kStagedPerWarp;
    unsigned staged_count = 0;
    const auto reserve = [&](unsigned count) {
      if (staged_count + count > kStagedPerWarp) {
        simt::mark<"topk.split_stage_full">();
        flush(share, row, staged, staged_count);
        staged_count = 0;
      }
      staged_count += count;
      return staged_count - count;
    };
    whole_row(row, Team::of_blocks(share.part, share.parts)).for_each_batch([&](const auto& batch) {
      compact_batch(
          batch, [&](const Entry& entry) { return reaches(entry, cut); }, reserve,
          [&](unsigned slot, const Entry& entry) { staged[slot] = entry; });
    });
    if (staged_count > 0) flush(share, row, staged, staged_count);

    simt::sync_block();
    for (unsigned bin = simt::thread_index(); bin < bins; bin += kMaxThreads) {
      if (histogram()[bin] > 0) simt::atomic_add(&state.histogram_of(share.position)[bin], histogram()[bin]);
    }
  }

  SIMT_DEVICE void flush(const Share& share, const Row& row, const Entry* staged, unsigned count) const {
    Bracket<Index>& bracket = state.brackets[share.position];
    const bool has_sure_bin = bracket.has_sure_bin;
    const auto is_sure = [&](unsigned i) {
      return i < count && has_sure_bin && reaches(staged[i], splitters()[0]);
    };
    simt::sync_warp();
    unsigned sure = 0;
    for (unsigned i = simt::lane_index(); i < count; i += simt::kWarpSize) sure += is_sure(i) ? 1 : 0;
    sure = simt::warp_sum(sure);

    // Lane 0 reserves places for the winners and lane 1 for the candidates, in one round trip.
    Index reserved = 0;
    const unsigned amount = simt::lane_index() == 0 ? sure : count - sure;
    if (simt::lane_index() < 2 && amount > 0) {
      reserved =
          simt::atomic_add(simt::lane_index() == 0 ? &bracket.sure_count : &bracket.candidate_count, amount);
    }
    Index next_winner = simt::shuffle(reserved, 0);
    Index next_candidate = simt::shuffle(reserved, 1);

    for (unsigned first = 0; first < count; first += simt::kWarpSize) {
      const unsigned i = first + simt::lane_index();
      const unsigned sure_lanes = simt::ballot(is_sure(i));
      const unsigned sure_below = simt::popcount(sure_lanes & simt::lanes_below());
      if (is_sure(i)) {
        if (next_winner + sure_below < row.k) row.write(next_winner + sure_below, staged[i]);
      } else if (i < count) {
        const Index place = next_candidate + (simt::lane_index() - sure_below);
        if (place < state.candidate_room(share)) state.candidates_of(share.position).put(place, staged[i]);
        simt::atomic_add(&histogram()[bin_of(staged[i], bracket.splitter_count)], 1);
      }
      next_winner += simt::popcount(sure_lanes);
      next_candidate += simt::kWarpSize - simt::popcount(sure_lanes);
    }
    simt::sync_warp();
  }

  SIMT_DEVICE static unsigned bin_of(const Entry& entry, unsigned bins) {
    return partition_point(0U, bins - 1, [&](unsigned probe) { return outranks(splitters()[probe], entry); });
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::split
