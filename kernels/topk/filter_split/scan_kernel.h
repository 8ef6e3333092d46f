// Step 2 of filter_split: the one pass over the data. Sure winners go to the output, and entries inside the
// bracket become candidates and are counted by bin.
#pragma once

#include "kernels/topk/filter_split/state.h"
#include "kernels/topk/parts/block_sort.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::split {

inline constexpr unsigned kScanBlocksPerMultiprocessor = 4;

template <class Bits, class Index>
struct ScanKernel {
  using Row = typename State<Bits, Index>::Row;
  using Entry = typename Row::Entry;
  /// With fewer for narrow keys at wide positions, no block stages more than 32 KB.
  static constexpr unsigned kMaxThreads = sizeof(Bits) < 8 && sizeof(Index) == 8 ? 128 : 256;
  static constexpr unsigned kMinBlocks = kScanBlocksPerMultiprocessor;
  static constexpr bool kWaitsItself = true;
  static constexpr unsigned kLoads = kVectorsPerBatch<Bits>;
  static constexpr Index kBatchVectors = kLoads * simt::kWarpSize;
  /// Each warp gathers up to one whole batch in shared memory, so that global counters are rarely touched.
  static constexpr unsigned kStagedPerWarp = kBatchVectors * Row::kPerVector;
  static constexpr unsigned kStaged = kStagedPerWarp * (kMaxThreads / simt::kWarpSize);

  State<Bits, Index> state;
  std::int64_t share_count;

  [[nodiscard]] std::size_t shared_bytes() const {
    return (kStaged + state.max_bins()) * sizeof(Entry) + state.max_bins() * sizeof(Index);
  }

  SIMT_DEVICE static Entry* staged() {
    return simt::shared_memory<Entry>() + simt::warp_index() * kStagedPerWarp;
  }
  SIMT_DEVICE static Entry* bin_ends() { return simt::shared_memory<Entry>() + kStaged; }
  [[nodiscard]] SIMT_DEVICE Index* histogram() const {
    return reinterpret_cast<Index*>(bin_ends() + state.max_bins());
  }

  SIMT_DEVICE void run() const {
    // A block looks its share up while the bracket's kernel runs, since all that came before that has ended.
    for (std::int64_t index = simt::block_index(); index < share_count; index += simt::grid_size()) {
      const Share share = state.share(index);
      if (share.position >= 0) scan(share);
    }
    simt::wait_for_predecessor();
  }

  SIMT_DEVICE void scan(const Share& share) const {
    const Row row = state.row(share.position);
    const Team team = Team::of_blocks(share.part, share.parts);
    const Index step = team.warps * kBatchVectors;
    simt::wait_for_predecessor();

    const unsigned bins = state.brackets[share.position].bin_count;
    for (unsigned bin = simt::thread_index(); bin < bins; bin += kMaxThreads) {
      bin_ends()[bin] = state.end_of_bin(share.position, bin);
      histogram()[bin] = 0;
    }
    simt::sync_block();

    const Entry cut = bin_ends()[bins - 1];
    unsigned count = team.warp + 1 == team.warps ? stage_edges(row) : 0;
    for (Index first = team.warp * kBatchVectors; first < row.vectors; first += step) {
      unsigned hits = find_hits(row, first, cut);
      if (simt::ballot(hits != 0) == 0) continue;
      const auto sum = simt::warp_prefix_sum(simt::popcount(hits));
      if (count + sum.total > kStagedPerWarp) {
        simt::mark<"topk.split_stage_full">();
        flush(share, row, bins, count);
        count = 0;
      }
      for (unsigned slot = count + sum.before; hits != 0; hits &= hits - 1) {
        const unsigned hit = simt::lowest_bit(hits);
        const Index vector = first + hit / Row::kPerVector * simt::kWarpSize + simt::lane_index();
        staged()[slot++].index = row.column_of(vector) + hit % Row::kPerVector;
      }
      count += sum.total;
    }
    if (count > 0) flush(share, row, bins, count);

    simt::sync_block();
    for (unsigned bin = simt::thread_index(); bin < bins; bin += kMaxThreads) {
      if (histogram()[bin] > 0) simt::atomic_add(&state.histogram_of(share.position)[bin], histogram()[bin]);
    }
  }

  SIMT_DEVICE static unsigned stage_edges(const Row& row) {
    if (simt::lane_index() < row.edges())
      staged()[simt::lane_index()].index = row.column_of_edge(simt::lane_index());
    return row.edges();
  }

  /// A bit for each of the lane's elements in a batch that may reach the cut. Every element of the row passes
  /// through here, so only its key is tested, and only its column is kept.
  SIMT_DEVICE static unsigned find_hits(const Row& row, Index first, const Entry& cut) {
    const bool ties_lose = row.column_of(first) > cut.index && cut.key != Entry::highest().key;
    const auto least = cut.key + (ties_lose ? 1 : 0);
    const Index own = first + simt::lane_index();
    simt::Vector<Bits> loaded[kLoads];
    SIMT_UNROLL
    for (unsigned i = 0; i < kLoads; ++i)
      loaded[i] = row.load(min_of(own + i * simt::kWarpSize, row.vectors - 1));
    unsigned hits = 0;
    SIMT_UNROLL
    for (unsigned i = 0; i < kLoads * Row::kPerVector; ++i) {
      if (row.codec.encode(loaded[i / Row::kPerVector].at[i % Row::kPerVector]) >= least) hits |= 1U << i;
    }
    const auto left = static_cast<unsigned>(min_of(row.vectors - min_of(own, row.vectors), kBatchVectors));
    return hits & ((1U << ceil_div(left, simt::kWarpSize) * Row::kPerVector) - 1);
  }

  /// Reads the staged columns' elements again, and sends each where it belongs.
  SIMT_DEVICE void flush(const Share& share, const Row& row, unsigned bins, unsigned count) const {
    Bracket<Index>& bracket = state.brackets[share.position];
    const Entry cut = bin_ends()[bins - 1];
    const auto is_sure = [has_sure_bin = bracket.has_sure_bin](const Entry& entry) {
      return has_sure_bin && reaches(entry, bin_ends()[0]);
    };
    simt::sync_warp();
    unsigned sure = 0;
    unsigned kept = 0;
    const auto read_again = [&](Index i) { return row.at(staged()[i].index); };
    Entry* next = staged() + simt::lane_index();
    for_each_entry(Listed<Entry, decltype(read_again)>{count, read_again, {0, 1}}, [&](const Entry& entry) {
      next->key = entry.key;
      next += simt::kWarpSize;
      sure += is_sure(entry) ? 1 : 0;
      kept += reaches(entry, cut) ? 1 : 0;
    });
    sure = simt::warp_sum(sure);
    kept = simt::warp_sum(kept);

    // Lane 0 reserves places for the winners and lane 1 for the candidates, in one round trip.
    Index reserved = 0;
    const unsigned amount = simt::lane_index() == 0 ? sure : kept - sure;
    if (simt::lane_index() < 2 && amount > 0) {
      reserved =
          simt::atomic_add(simt::lane_index() == 0 ? &bracket.sure_count : &bracket.candidate_count, amount);
    }
    Index next_winner = simt::shuffle(reserved, 0);
    Index next_candidate = simt::shuffle(reserved, 1);

    for (unsigned i = simt::lane_index(); i < round_up(count, simt::kWarpSize); i += simt::kWarpSize) {
      const Entry entry = entry_or_lowest(staged(), i, count);
      const bool wins = i < count && is_sure(entry);
      const bool is_candidate = i < count && !wins && reaches(entry, cut);
      const unsigned winners = simt::ballot(wins);
      const unsigned candidates = simt::ballot(is_candidate);
      if (const Index rank = next_winner + simt::popcount(winners & simt::lanes_below());
          wins && rank < row.k)
        row.write(rank, entry);
      if (is_candidate) {
        const Index place = next_candidate + simt::popcount(candidates & simt::lanes_below());
        if (place < state.candidate_room(share)) state.candidates_of(share.position).put(place, entry);
        simt::atomic_add(&histogram()[bin_of(entry, bins)], 1);
      }
      next_winner += simt::popcount(winners);
      next_candidate += simt::popcount(candidates);
    }
    simt::sync_warp();
  }

  SIMT_DEVICE static unsigned bin_of(const Entry& entry, unsigned bins) {
    return partition_point(0U, bins - 1, [&](unsigned probe) { return outranks(bin_ends()[probe], entry); });
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::split
