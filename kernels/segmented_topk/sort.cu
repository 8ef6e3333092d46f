// Classic `sort` for segments: a segmented radix sort of (key, column) pairs, then a slice of each.
#include "kernels/segmented_topk/algorithms.h"
#include "kernels/topk/parts/candidates.h"
#include "kernels/topk/parts/row_sort.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

constexpr unsigned kThreads = 128;

/// The sort needs disjoint segments, so each gets a place of its own. Segments that overlap can run out of
/// places, and are then left empty.
template <class Bits>
struct PackSegmentsKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  Rows rows;
  PackedRows<Bits> packed;
  std::uint64_t* places_taken;
  DeviceStatus* status;

  SIMT_DEVICE void run() const {
    const unsigned segment = simt::block_index();
    if (simt::thread_index() == 0) {
      const auto length = static_cast<std::uint64_t>(checked_length(rows, segment, status));
      const std::uint64_t first = simt::atomic_add(places_taken, length);
      const bool fits = first + length <= static_cast<std::uint64_t>(rows.longest);
      packed.begins[segment] = fits ? static_cast<int>(first) : 0;
      packed.ends[segment] = fits ? static_cast<int>(first + length) : 0;
    }
    simt::sync_block();
    const Row<Bits> row = rows.at<Bits>(segment);
    const int first = packed.begins[segment];
    const auto count = static_cast<unsigned>(packed.ends[segment] - first);
    for (unsigned i = simt::thread_index(); i < count; i += kThreads) packed.put(first + i, row.at(i));
  }
};

template <class Bits>
struct SliceSegmentsKernel {
  using Entry = typename Row<Bits>::Entry;
  static constexpr unsigned kMaxThreads = kThreads;
  Rows rows;
  PackedRows<Bits> packed;

  SIMT_DEVICE void run() const {
    const Row<Bits> row = rows.at<Bits>(simt::block_index());
    row.fill_spare_slots(rows.k, simt::thread_index(), kThreads);
    const int first = packed.begins[simt::block_index()];
    if (packed.ends[simt::block_index()] == first) return select_without_sort(row);
    for (unsigned rank = simt::thread_index(); rank < row.k; rank += kThreads)
      row.write(rank, packed.at(first + rank));
  }

  /// The winners of a segment that found no place, a block's worth at a time.
  SIMT_DEVICE static void select_without_sort(const Row<Bits>& row) {
    Entry* entries = BlockMemory<Entry>::entries();
    Entry done_cut = Entry::highest();
    for (unsigned done = 0; done < row.k; done += kThreads) {
      simt::mark<"segmented_topk.sort_overlap">();
      const unsigned count = min_of(row.k - done, kThreads);
      const Entry cut = find_cut(whole_row(row), row.length, done + count, 0);
      compact(
          whole_row(row),
          [&](const Entry& entry) { return reaches(entry, cut) && (done == 0 || outranks(done_cut, entry)); },
          count, [&](unsigned slot, const Entry& entry) { entries[slot] = entry; });
      if (simt::thread_index() < count) {
        const Entry own = entries[simt::thread_index()];
        row.write(done + count_outranking(entries, count, own), own);
      }
      done_cut = cut;
    }
  }
};

}  // namespace

Status sort_segments(const Rows& rows, DeviceStatus* status, Execution& execution) {
  if (rows.longest > simt::kMaxSegmentedSortCount)
    return unsupported("sort takes fewer than 2^31 - 2^16 elements");
  auto* places_taken = execution.zeroed_scratch<std::uint64_t>(1);
  with_unsigned(rows.element_bytes, [&]<class Bits>(Bits) {
    const auto sorted = pack_and_sort<Bits>(
        rows.count, rows.longest, /*is_one_run=*/false, execution, [&](const PackedRows<Bits>& packed) {
          execution.launch({rows.count, kThreads},
                           PackSegmentsKernel<Bits>{rows, packed, places_taken, status});
        });
    execution.launch({rows.count, kThreads, BlockMemory<Entry<KeyOf<Bits>>>::bytes(kThreads, kThreads)},
                     SliceSegmentsKernel<Bits>{rows, sorted});
  });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
