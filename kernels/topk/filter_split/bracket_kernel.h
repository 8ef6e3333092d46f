// Step 1 of filter_split: a block samples each row and keeps the splitters around the k-th entry.
#pragma once

#include "kernels/topk/filter_split/state.h"
#include "kernels/topk/parts/block_sort.h"
#include "kernels/topk/parts/compact.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::split {

inline constexpr unsigned kSamplesPerThread = 8;
/// Sorting this many entries too many costs less than a second search of the sample.
inline constexpr unsigned kSurplus = 128;

template <class Bits, class Index>
struct BracketKernel {
  using Entry = typename State<Bits, Index>::Entry;
  static constexpr unsigned kMaxThreads = simt::kMaxBlockSize;

  State<Bits, Index> state;
  unsigned max_sample;
  SampleMargins margins;

  SIMT_DEVICE void run() const {
    const std::int64_t count = state.rows.size();
    for (std::int64_t position = simt::block_index(); position < count; position += simt::grid_size()) {
      if (state.has_shares(position)) find_splitters(position);
    }
  }

  SIMT_DEVICE void find_splitters(std::int64_t position) const {
    const auto row = state.row(position);
    // Samples are single elements: runs of neighbours say less about smooth data, and a miss costs much here.
    const unsigned size = sample_size_for(row.length, max_sample);
    const auto sample = draw_sample<kSamplesPerThread>(row, size, 1);
    const auto ranks = margins.ranks(share_of(row.k, row.length), size);
    const unsigned first = max_of(ranks.sure, 1);
    const unsigned last = min_of(min_of(ranks.cut, size), first + state.max_splitters - 2);

    const unsigned skipped = first > kSurplus ? first - 1 : 0;
    Window<Entry> window{Entry::highest(), Entry::lowest()};
    // One call in a loop, since each is a page of machine code.
    SIMT_NO_UNROLL
    for (int end = skipped > 0 ? 0 : 1; end < 2; ++end) {
      const Entry cut = find_cut(sample, row.length, end == 0 ? skipped : last, end == 0 ? 0 : kSurplus / 4);
      (end == 0 ? window.best : window.worst) = cut;
    }
    Entry* entries = BlockMemory<Entry>::entries();
    const auto count = static_cast<unsigned>(compact(
        sample,
        [&](const Entry& entry) {
          return reaches(entry, window.worst) && (skipped == 0 || outranks(window.best, entry));
        },
        kAllOnes<Index> - 1, [&](auto slot, const Entry& entry) { entries[slot] = entry; }));

    Entry* splitters = state.splitters_of(position);
    emit_in_order(entries, count, last - skipped, [&](unsigned rank, const Entry& entry) {
      if (skipped + rank + 1 >= first) splitters[skipped + rank + 1 - first] = entry;
    });

    const bool keeps_everything = ranks.cut > size;
    const unsigned splitter_count = last - first + (keeps_everything ? 2 : 1);
    const bool has_sure_bin = ranks.sure > 0;
    const unsigned bin_count = ((splitter_count - (has_sure_bin ? 1 : 0)) << state.bin_bits) + 1;
    for (unsigned bin = simt::thread_index(); bin < bin_count; bin += simt::block_size()) {
      state.histogram_of(position)[bin] = 0;
    }
    if (simt::thread_index() == 0) {
      if (keeps_everything) splitters[splitter_count - 1] = Entry::lowest();
      state.brackets[position] = {splitter_count, bin_count, has_sure_bin, 0, 0, 0, 0, 0};
    }
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::split
