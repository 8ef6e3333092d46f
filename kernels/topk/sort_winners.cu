// Sorts winners that already lie in the outputs: tiles in shared memory, then passes that merge pairs of
// runs between the outputs and one scratch copy of them.
#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/block_sort.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

/// Small enough that several blocks share a multiprocessor.
constexpr std::int64_t kMergeTile = std::int64_t{256} * kSortItems;

/// A copy of single bytes would take the workspace past a quarter of the input, so they are read from the
/// row.
template <class Bits>
constexpr bool kRereadsRow = sizeof(Bits) == 1;

template <class Bits, class Index>
struct SortPassKernel {
  using Entry = typename Row<Bits, Index>::Entry;
  static constexpr unsigned kMaxThreads = simt::kMaxBlockSize;

  Rows rows;  ///< Its winners are where this pass writes.
  Winners source;
  unsigned tile;
  std::int64_t tiles_per_row;
  std::int64_t
      run_length;  ///< Of the sorted runs in the source, a multiple of the tile; 0 if there are none.

  static std::size_t shared_bytes(std::int64_t tile) {
    return static_cast<std::size_t>(sort_room(tile)) * sizeof(Entry) + 2 * sizeof(std::int64_t);
  }

  SIMT_DEVICE void run() const {
    Entry* entries = simt::shared_memory<Entry>(2 * sizeof(std::int64_t));
    for (std::int64_t task = simt::block_index(); task < rows.size() * tiles_per_row;
         task += simt::grid_size()) {
      const auto row = rows.at<Bits, Index>(task / tiles_per_row);
      const auto winners = static_cast<std::int64_t>(row.k);
      const std::int64_t first = task % tiles_per_row * tile;
      if (first >= winners) continue;
      const auto count = static_cast<unsigned>(min_of<std::int64_t>(tile, winners - first));
      const auto entry_at = [&](std::int64_t rank) {
        const std::int64_t slot = row.first_slot + rank;
        const auto column = static_cast<Index>(source.indices.load(slot));
        if (kRereadsRow<Bits> || source.values == nullptr) return row.at(column);
        return Entry{row.codec.encode(static_cast<const Bits*>(source.values)[slot]), column};
      };

      if (run_length == 0) {
        for (unsigned i = simt::thread_index(); i < count; i += simt::block_size())
          entries[i] = entry_at(first + i);
        simt::sync_block();
        block_sort(entries, count);
      } else {
        merge_tile(entry_at, first, count, winners, entries);
      }
      for (unsigned i = simt::thread_index(); i < count; i += simt::block_size()) {
        row.write(static_cast<Index>(first + i), entries[i]);
      }
      simt::sync_block();
    }
  }

  template <class EntryAt>
  SIMT_DEVICE void merge_tile(EntryAt entry_at, std::int64_t first, unsigned count, std::int64_t winners,
                              Entry* entries) const {
    simt::mark<"topk.global_merge">();
    const std::int64_t begin = first - first % (2 * run_length);
    const std::int64_t middle = min_of(begin + run_length, winners);
    const std::int64_t end = min_of(middle + run_length, winners);
    auto* splits = simt::shared_memory<std::int64_t>();
    if (simt::thread_index() < 2) {
      const std::int64_t taken = first - begin + (simt::thread_index() == 0 ? 0 : count);
      splits[simt::thread_index()] = begin + merge_path(entry_at, begin, middle, end, taken);
    }
    simt::sync_block();

    const std::int64_t first_a = splits[0];
    const std::int64_t first_b = middle + (first - first_a);
    const auto count_a = static_cast<unsigned>(splits[1] - first_a);
    for (unsigned i = simt::thread_index(); i < count; i += simt::block_size()) {
      entries[i] = entry_at(i < count_a ? first_a + i : first_b + (i - count_a));
    }
    simt::sync_block();

    Entry items[kSortItems] = {};
    const unsigned own = simt::thread_index() * kSortItems;
    if (own < count) merge_into_registers(entries, 0, count_a, count, own, items);
    store_runs(entries, count, items);
  }
};

template <class Bits, class Index>
void launch(Rows rows, const SelectionTuning& tuning, Execution& execution) {
  using Kernel = SortPassKernel<Bits, Index>;
  const std::int64_t winners = rows.most_winners();
  const bool one_tile = fits_block_sort(rows, tuning, execution.device());
  const std::int64_t tile = one_tile ? winners : min_of(kMergeTile, tuning.max_block_sort);
  const std::int64_t tiles_per_row = ceil_div(winners, tile);
  const auto merges = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(tiles_per_row - 1)));

  const Winners outputs = rows.winners;
  const std::int64_t spare_slots = merges > 0 ? rows.count * rows.k : 0;
  const Winners spare{kRereadsRow<Bits> ? outputs.values : execution.scratch<Bits>(spare_slots),
                      {execution.scratch<Index>(spare_slots), sizeof(Index) == 8}};
  Rows tasks = rows;
  tasks.count *= tiles_per_row;
  const simt::LaunchShape shape{tasks.blocks(execution.device(), sort_threads(tile)), sort_threads(tile),
                                Kernel::shared_bytes(tile)};

  Winners source = outputs;
  for (int pass = 0; pass <= merges; ++pass) {
    rows.winners = (merges - pass) % 2 == 0 ? outputs : spare;  // The last pass must write the outputs.
    const std::int64_t run_length = pass == 0 ? 0 : tile << (pass - 1);
    execution.launch(shape, Kernel{rows, source, static_cast<unsigned>(tile), tiles_per_row, run_length});
    source = rows.winners;
  }
}

}  // namespace

void sort_winners(const Rows& rows, const SelectionTuning& tuning, Execution& execution) {
  with_bits_and_index(rows, tuning, [&]<class Bits, class Index>(Bits, Index) {
    launch<Bits, Index>(rows, tuning, execution);
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
