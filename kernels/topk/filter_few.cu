// `filter` for a few short rows, whose time is that of fetching the kernel's own code. An element's rank is
// the number that outrank it, and the device has threads enough to count that for every element.
#include "kernels/topk/algorithms.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kLanesPerElement = 8;
constexpr unsigned kElements = kThreads / kLanesPerElement;
constexpr std::int64_t kMaxCols = 4 * kThreads;

template <class Bits>
struct CountRanksKernel {
  using Key = KeyOf<Bits>;
  static constexpr unsigned kMaxThreads = kThreads;

  Rows rows;
  unsigned blocks_per_row;

  SIMT_DEVICE void run() const {
    const Row<Bits> row = rows.with_id<Bits>(simt::block_index() / blocks_per_row);
    const unsigned part = simt::block_index() % blocks_per_row;
    const unsigned own = part * kElements + simt::thread_index() / kLanesPerElement;
    const Bits value = own < row.length ? row.data[own] : Bits{0};
    Key* keys = simt::shared_memory<Key>();
    Bits loaded[kMaxCols / kThreads] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < kMaxCols / kThreads; ++i) {
      if (const unsigned column = i * kThreads + simt::thread_index(); column < row.length)
        loaded[i] = row.data[column];
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kMaxCols / kThreads; ++i)
      keys[i * kThreads + simt::thread_index()] = row.codec.encode(loaded[i]);
    simt::sync_block();

    const Entry<Key> entry{row.codec.encode(value), own};
    unsigned rank = 0;
    for (unsigned column = simt::thread_index() % kLanesPerElement; column < row.length;
         column += kLanesPerElement)
      rank += outranks(Entry<Key>{keys[column], column}, entry) ? 1 : 0;
    SIMT_UNROLL
    for (unsigned distance = 1; distance < kLanesPerElement; distance *= 2)
      rank += simt::shuffle_xor(rank, distance);
    if (simt::thread_index() % kLanesPerElement == 0 && own < row.length && rank < row.k)
      row.write(rank, value, own);
    if (rows.ragged && part == 0) row.fill_spare_slots(rows.k, simt::thread_index(), kThreads);
  }
};

}  // namespace

bool try_counting_ranks(const Rows& rows, const SelectionTuning& tuning, Execution& execution) {
  if (rows.segmented || rows.longest > kMaxCols) return false;
  const auto blocks_per_row = ceil_div<std::int64_t>(rows.longest, kElements);
  const std::int64_t blocks = rows.count * blocks_per_row;
  // A block's time goes with the row's length, after a start that costs as much as this many columns.
  constexpr std::int64_t kStartCols = 256;
  if (blocks * (kStartCols + rows.longest) >
      execution.device().multiprocessors * tuning.spare_warps * kStartCols)
    return false;
  with_unsigned(rows.element_bytes, [&]<class Bits>(Bits) {
    execution.launch({blocks, kThreads, kMaxCols * sizeof(KeyOf<Bits>)},
                     CountRanksKernel<Bits>{rows, static_cast<unsigned>(blocks_per_row)});
  });
  return true;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
