// Steps 3 and 4 of filter_split: from the candidates to the last winners.
#pragma once

#include "kernels/topk/filter_split/state.h"
#include "kernels/topk/parts/candidates.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::split {

/// Finds the bin of the k-th entry. Candidates in better bins win, and those in it become finalists.
template <class Bits, class Index>
struct SiftKernel {
  using Entry = typename State<Bits, Index>::Entry;
  static constexpr unsigned kMaxThreads = 512;

  State<Bits, Index> state;
  std::int64_t share_count;

  SIMT_DEVICE void run() const {
    for (std::int64_t index = simt::block_index(); index < share_count; index += simt::grid_size()) {
      const Share share = state.share(index);
      if (share.position >= 0) sift(share);
    }
  }

  SIMT_DEVICE void sift(const Share& share) const {
    Bracket<Index>& bracket = state.brackets[share.position];
    const auto row = state.row(share.position);
    const Index sure = bracket.sure_count;
    const Index candidates = bracket.candidate_count;
    if (sure >= row.k || sure + candidates < row.k || candidates > state.candidate_room(share)) return;
    const Team team = Team::of_blocks(share.part, share.parts);
    const auto source = state.candidates_of(share.position).first(candidates, team);
    if (Index{share.part} * simt::block_size() * source.kPerLane >= candidates) return;

    simt::Vector<Index, kBinsPerThread> counts{};
    SIMT_UNROLL
    for (unsigned i = 0; i < kBinsPerThread; ++i) {
      const unsigned bin = simt::thread_index() * kBinsPerThread + i;
      if (bin < bracket.bin_count) counts.at[i] = state.histogram_of(share.position)[bin];
    }
    const auto boundary = find_boundary_bin<Entry>(counts, row.k - sure);
    if (boundary.inside > state.finalist_room(share)) return;
    if (share.part == 0 && simt::thread_index() == 0) bracket.missing = row.k - sure - boundary.before;

    const Entry winner_cut = state.end_of_bin(share.position, max_of(boundary.bin, 1) - 1);
    const Entry finalist_cut = state.end_of_bin(share.position, boundary.bin);
    const auto wins = [&](const Entry& entry) { return boundary.bin > 0 && reaches(entry, winner_cut); };
    const auto finalists = state.finalists_of(share.position);
    source.for_each_batch([&](const auto& batch) {
      compact_batch(
          batch, wins, [&](unsigned count) { return simt::warp_reserve(&bracket.promoted_count, count); },
          [&](Index slot, const Entry& entry) { row.write(sure + slot, entry); });
      compact_batch(
          batch, [&](const Entry& entry) { return !wins(entry) && reaches(entry, finalist_cut); },
          [&](unsigned count) { return simt::warp_reserve(&bracket.finalist_count, count); },
          [&](Index slot, const Entry& entry) { finalists.put(slot, entry); });
    });
  }
};

/// A block a row chooses among the finalists or, if the sample misled, starts again from the row itself.
template <class Bits, class Index>
struct SettleKernel {
  using Entry = typename State<Bits, Index>::Entry;
  static constexpr unsigned kMaxThreads = simt::kMaxBlockSize;

  State<Bits, Index> state;

  SIMT_DEVICE void run() const {
    const std::int64_t count = state.rows.size();
    for (std::int64_t position = simt::block_index(); position < count; position += simt::grid_size()) {
      const auto row = state.row(position);
      row.fill_spare_slots(state.rows.k, simt::thread_index(), simt::block_size());
      const Index missing = state.has_shares(position) ? state.brackets[position].missing : 0;
      if (missing > 0) {
        const auto finalists = state.finalists_of(position).first(state.brackets[position].finalist_count);
        write_unsorted(row, finalists, find_cut(finalists, row.length, missing, 0), row.k - missing, missing);
      } else if (row.k > 0) {
        simt::mark<"topk.split_fallback">();
        const auto everything = whole_row(row);
        write_unsorted(row, everything, find_cut(everything, row.length, row.k, 0), 0, row.k);
      }
    }
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::split
