// `filter`: a block a row. A sample gives a cut that a little more than k elements reach, one pass copies
// those to shared memory, and the winners are chosen there. A row that fits in shared memory skips the
// sample. It wins where k is a sizeable part of the row, as in sparse attention, and needs no workspace.
#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/candidates.h"
#include "kernels/topk/parts/sample.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

constexpr unsigned kSamplesPerThread = 4;
/// Neighbours share a memory sector, so sampling runs of them costs less.
constexpr unsigned kSampleRun = 4;

/// Ranks past the sample's cut that are accepted too, to spare the search a pass.
SIMT_HOST_DEVICE unsigned slack_for(unsigned rank) {
  return rank / 32 + 2;
}

template <class Bits>
struct FilterKernel {
  using Entry = typename Row<Bits>::Entry;
  static constexpr unsigned kMaxThreads = simt::kMaxBlockSize;

  Rows rows;
  unsigned capacity;
  unsigned max_sample;
  SampleMargins margins;

  SIMT_DEVICE void run() const {
    Entry* candidates = BlockMemory<Entry>::entries();
    for (std::int64_t position = simt::block_index(); position < rows.size(); position += simt::grid_size()) {
      const Row<Bits> row = rows.at<Bits>(position);
      row.fill_spare_slots(rows.k, simt::thread_index(), simt::block_size());
      if (row.k == 0) continue;
      const unsigned count = gather_candidates(row, whole_row(row), guess_cut(row), candidates, capacity);
      write_winners(row, candidates, count, rows.sorted);
    }
  }

  [[nodiscard]] SIMT_DEVICE Entry guess_cut(const Row<Bits>& row) const {
    if (row.length <= capacity) return Entry::lowest();
    const unsigned size = sample_size_for(row.length, max_sample);
    const unsigned rank = margins.ranks(share_of(row.k, row.length), size).cut;
    if (rank > size) return Entry::lowest();
    return find_cut(draw_sample<kSamplesPerThread>(row, size, kSampleRun), row.length, rank, slack_for(rank));
  }
};

unsigned threads_for(const Rows& rows, const simt::Device& device) {
  // Several blocks a multiprocessor hide each other's barriers. Larger ones are for few rows, and for long
  // rows, whose sample must grow with them.
  const std::int64_t to_fill_device = device.multiprocessors * 512 / rows.count + 1;
  const std::int64_t usual = max_of(min_of<std::int64_t>(rows.longest / 32, 256), rows.longest / 128);
  const std::int64_t wanted = clamp_to(to_fill_device, usual, rows.longest / 8);
  const unsigned threads = power_of_two_within(wanted, simt::kWarpSize, simt::kMaxBlockSize);
  return rows.sorted ? max_of(threads, sort_threads(rows.most_winners())) : threads;
}

}  // namespace

Status filter(const Rows& all_rows, const SelectionTuning& tuning, Execution& execution) {
  if (const Status status = check_narrow(all_rows); !status.ok()) return status;
  if (try_counting_ranks(all_rows, tuning, execution)) return {};
  Rows rows = all_rows;
  rows.sorted = rows.sorted && fits_block_sort(rows, tuning, execution.device());
  const unsigned threads = threads_for(rows, execution.device());
  const std::int64_t k = rows.most_winners();

  const SampleMargins margins(tuning);
  const unsigned max_sample = min_of(threads * kSamplesPerThread, static_cast<unsigned>(tuning.max_sample));
  const unsigned sample = sample_size_for(rows.longest, max_sample);
  const unsigned rank = margins.ranks(share_of(k, rows.longest), sample).cut;
  std::int64_t wanted = max_of(margins.most_entries(rank + slack_for(rank), rows.longest, sample), k);
  if (4 * wanted >= 3 * rows.longest) wanted = rows.longest;  // A sample would save too little.

  return with_unsigned(rows.element_bytes, [&]<class Bits>(Bits) {
    using Entry = typename Row<Bits>::Entry;
    const std::size_t spare_bytes =
        execution.device().max_shared_bytes - BlockMemory<Entry>::bytes(threads, 0);
    const auto room = static_cast<std::int64_t>(spare_bytes / sizeof(Entry) / kSortItems * kSortItems);
    if (k > room) return unsupported("filter needs room for k entries in shared memory");
    const auto capacity = static_cast<unsigned>(min_of(sort_room(wanted), room));
    execution.launch(
        {rows.blocks(execution.device(), threads), threads, BlockMemory<Entry>::bytes(threads, capacity)},
        FilterKernel<Bits>{rows, capacity, max_sample, margins});
    return Status{};
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
