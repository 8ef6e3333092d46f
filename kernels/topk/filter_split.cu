// `filter_split`: the whole device filters a few huge rows in one pass, for any k. A sorted sample brackets
// the k-th entry, and its entries then serve as the bins of a histogram, which suits any distribution and
// any number of ties. If the bracket misses, which is rare by construction, one block selects exactly.
#include "kernels/topk/filter_split/bracket_kernel.h"
#include "kernels/topk/filter_split/scan_kernel.h"
#include "kernels/topk/filter_split/settle_kernels.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

using namespace split;

/// The finalists lie in one gap of the sample, but the gap that holds the k-th entry tends to be a long one.
constexpr unsigned kFinalistGaps = 8;
constexpr std::int64_t kLongestBin = 64;
constexpr unsigned kMaxFineBins = 640;

template <class Bits, class Index>
void launch(const Rows& rows, const SelectionTuning& tuning, const SegmentShares& shares,
            const std::function<void()>& beside_scan, Execution& execution) {
  using Entry = typename Row<Bits, Index>::Entry;
  using Memory = BlockMemory<Entry>;
  const simt::Device& device = execution.device();

  // The bracket is widest for the shortest row, but no wider than at the median.
  const std::int64_t shortest = rows.segmented ? shares.shortest : rows.longest;
  float k_share = share_of(rows.k, shortest);
  if (rows.segmented) k_share = min_of(k_share, 0.5F);
  // A row of less than an eighth of the bound may outgrow its bracket, and is then left to one block.
  if (rows.ragged) k_share = min_of(8 * k_share, 0.5F);
  const SampleMargins margins(tuning);
  // The splitters of the largest sample, with wide margins, do not fit in the 64 KB of sm_75.
  const std::int64_t affordable = device.max_shared_bytes > 65536 ? 8192 : 4096;
  const unsigned sample = sample_size_for(max_of<std::int64_t>(shortest / 8, 1),
                                          static_cast<unsigned>(min_of(tuning.max_sample, affordable)));
  const auto ranks = margins.ranks(k_share, sample);
  const unsigned gaps = min_of(ranks.cut, sample + 1) - ranks.sure + 1;

  State<Bits, Index> state{};
  state.rows = rows;
  state.shares = shares;
  state.max_splitters = gaps + 2;
  // One block chooses among the entries of a bin, so a long gap gets several.
  while ((shortest / sample) >> state.bin_bits > kLongestBin && 2 * state.max_bins() <= kMaxFineBins)
    ++state.bin_bits;
  const std::int64_t row_count = rows.segmented ? shares.max_rows : rows.count;
  std::int64_t share_count = shares.max_shares;
  if (!rows.segmented) {
    // One wave of blocks if the rows allow it, and otherwise enough waves to even out.
    const std::int64_t wave = device.multiprocessors * kScanBlocksPerMultiprocessor;
    const std::int64_t to_fill = rows.count * 8 <= wave ? wave / rows.count : ceil_div(8 * wave, rows.count);
    const std::int64_t steps = ceil_div<std::int64_t>(rows.longest, ScanKernel<Bits, Index>::kStaged);
    state.parts_per_matrix_row = static_cast<unsigned>(min_of(to_fill, steps));
    share_count = rows.count * state.parts_per_matrix_row;
  }
  const auto places_per_share = [&](unsigned spanned_gaps) {
    return rows.segmented ? margins.most_entries(spanned_gaps, shares.share_elements, sample)
                          : ceil_div(margins.most_entries(spanned_gaps, rows.longest, sample),
                                     state.parts_per_matrix_row);
  };
  state.candidates_per_share = places_per_share(gaps);
  state.finalists_per_share = places_per_share(min_of(gaps, kFinalistGaps));
  state.brackets = execution.scratch<Bracket<Index>>(row_count);
  state.splitters = execution.scratch<Entry>(row_count * state.max_splitters);
  state.histograms = execution.scratch<Index>(row_count * state.max_bins());
  state.candidates =
      StoredEntries<Bits, Index>::in_scratch(share_count * state.candidates_per_share, execution);
  state.finalists =
      StoredEntries<Bits, Index>::in_scratch(share_count * state.finalists_per_share, execution);

  const std::int64_t share_blocks = min_of(share_count, simt::kMaxGridSize);
  const std::int64_t sorted_room = sort_room(state.max_splitters + 2 * kSurplus);
  const unsigned sample_threads = max_of(sample / kSamplesPerThread, sort_threads(sorted_room));
  execution.launch({rows.blocks(device, sample_threads), sample_threads,
                    Memory::bytes(sample_threads, static_cast<std::size_t>(sorted_room))},
                   BracketKernel<Bits, Index>{state, sample, margins});

  const ScanKernel<Bits, Index> scan{state, share_count};
  execution.launch({share_blocks, scan.kMaxThreads, scan.shared_bytes()}, scan);
  beside_scan();

  const unsigned sift_threads = power_of_two_within(ceil_div(state.max_bins(), kBinsPerThread), 128, 512);
  execution.launch({share_blocks, sift_threads, sizeof(Memory)}, SiftKernel<Bits, Index>{state, share_count});

  const unsigned settle_threads =
      power_of_two_within(rows.longest / 256, simt::kWarpSize, simt::kMaxBlockSize);
  execution.launch({rows.blocks(device, settle_threads), settle_threads, Memory::bytes(settle_threads, 0)},
                   SettleKernel<Bits, Index>{state});
}

}  // namespace

void filter_split(const Rows& rows, const SelectionTuning& tuning, Execution& execution,
                  const SegmentShares& shares, const std::function<void()>& beside_scan) {
  with_bits_and_index(rows, tuning, [&]<class Bits, class Index>(Bits, Index) {
    launch<Bits, Index>(rows, tuning, shares, beside_scan, execution);
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
