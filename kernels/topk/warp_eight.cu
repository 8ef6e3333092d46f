// `warp` for k up to 8 on aligned rows. A lane keeps its best 8 words in registers, and merges each sorted
// run of 8 into them, so there are no rounds and a row needs few lanes.
//
// A word is a key whose low bits have given way to the column, since words order at a third of the cost of
// entries. Where that leaves a row's best nine in doubt, a second pass looks at the bits that were lost.
#include "kernels/common/divisor.h"
#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/sorting_network.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

constexpr unsigned kThreads = 128;
constexpr unsigned kKept = 8;

/// The best words so far, in order, and the best of all others.
struct BestWords {
  PackedEntry words[kKept] = {};
  std::uint32_t next = 0;

  SIMT_DEVICE void merge(const PackedEntry (&sorted)[kKept]) {
    SIMT_UNROLL
    for (unsigned i = 0; i < kKept; ++i) {
      next = max_of(next, min_of(words[i].key, sorted[kKept - 1 - i].key));
      words[i].key = max_of(words[i].key, sorted[kKept - 1 - i].key);
    }
    sort_bitonic(words);
  }

  /// Whether two neighbours differ in the bits of `mask` alone.
  [[nodiscard]] SIMT_DEVICE bool are_close(std::uint32_t mask) const {
    std::uint32_t least = words[kKept - 1].key ^ next;
    SIMT_UNROLL
    for (unsigned i = 1; i < kKept; ++i) least = min_of(least, words[i - 1].key ^ words[i].key);
    return least <= mask;
  }
};

template <class Bits>
struct EightKernel {
  using Run = simt::Words<kKept * sizeof(Bits)>;
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = 8;
  static constexpr unsigned kLoads = 4;

  Rows rows;
  unsigned lane_bits;  ///< A row has 2^lane_bits lanes.
  std::uint32_t mask;  ///< The bits of a word that hold its column, inverted.
  Divisor<std::uint32_t> k;

  SIMT_DEVICE void run() const {
    const unsigned rows_per_warp = simt::kWarpSize >> lane_bits;
    const std::int64_t first_row = simt::grid_thread_index() / simt::kWarpSize * rows_per_warp;
    if (first_row >= rows.count) return;
    const auto live_rows = static_cast<unsigned>(min_of<std::int64_t>(rows.count - first_row, rows_per_warp));
    const Bits* first = static_cast<const Bits*>(rows.data) + first_row * rows.stride;
    // Lanes past the last row repeat it, since every lane must take part in the merging.
    const unsigned own_row = simt::lane_index() >> lane_bits;
    const Bits* data = first + min_of(own_row, live_rows - 1) * rows.stride;

    BestWords best = find_best(data, [&](std::uint32_t key) { return key & ~mask; });
    if constexpr (sizeof(Bits) == 4) {
      if (simt::ballot(best.are_close(mask)) != 0) look_again(data, best);
    }

    auto* words = simt::shared_memory<std::uint32_t>() + simt::warp_index() * simt::kWarpSize * kKept;
    if (simt::lane_index() == own_row << lane_bits) {
      simt::Vector<std::uint32_t, kKept> own;
      SIMT_UNROLL
      for (unsigned i = 0; i < kKept; ++i) own.at[i] = best.words[i].key;
      simt::store_vector(words + own_row * kKept, own);
    }
    simt::sync_warp();
    // The warp's rows are neighbours, and so are their winners.
    for (unsigned slot = simt::lane_index(); slot < live_rows * k.value(); slot += simt::kWarpSize) {
      const auto [row, rank] = k.divide(slot);
      const unsigned column = ~words[row * kKept + rank] & mask;
      const std::int64_t place = first_row * k.value() + slot;
      rows.winners.indices.store(place, column);
      if (rows.winners.values != nullptr)
        static_cast<Bits*>(rows.winners.values)[place] = first[row * rows.stride + column];
    }
  }

  /// `coarsen` keeps the order of keys, and leaves the bits of `mask` clear.
  template <class Coarsen>
  SIMT_DEVICE BestWords find_best(const Bits* data, Coarsen coarsen) const {
    const auto cols = static_cast<unsigned>(rows.longest);
    const unsigned lanes = 1U << lane_bits;
    const unsigned step = lanes * kKept;
    BestWords best;
    SIMT_NO_UNROLL
    for (unsigned first = (simt::lane_index() & (lanes - 1)) * kKept; first < cols; first += kLoads * step) {
      Run loaded[kLoads];
      SIMT_UNROLL
      for (unsigned i = 0; i < kLoads; ++i)
        loaded[i] = *reinterpret_cast<const Run*>(data + min_of(first + i * step, cols - kKept));
      simt::start_loads();
      SIMT_UNROLL
      for (unsigned i = 0; i < kLoads; ++i) {
        const unsigned column = first + i * step;
        if (column >= cols) break;
        PackedEntry run[kKept];
        SIMT_UNROLL
        for (unsigned j = 0; j < kKept; ++j)
          run[j].key =
              coarsen(rows.codec.encode(simt::raised_element<Bits>(loaded[i].at, j))) | (mask - column - j);
        sort_in_registers(run);
        best.merge(run);
      }
    }
    SIMT_NO_UNROLL
    for (unsigned distance = 1; distance < lanes; distance *= 2) {
      PackedEntry other[kKept];
      SIMT_UNROLL
      for (unsigned i = 0; i < kKept; ++i) other[i].key = simt::shuffle_xor(best.words[i].key, distance);
      if constexpr (sizeof(Bits) == 4) best.next = max_of(best.next, simt::shuffle_xor(best.next, distance));
      best.merge(other);
    }
    return best;
  }

  /// Only keys that share the eighth's leading bits can be in doubt. Those above them are fewer than 8.
  SIMT_DEVICE void look_again(const Bits* data, BestWords& best) const {
    const std::uint32_t low = best.words[kKept - 1].key & ~mask;
    if (simt::ballot(best.next >= low) != 0) {
      simt::mark<"topk.eighth_in_doubt">();
      best = find_best(
          data, [&](std::uint32_t key) { return key < low ? 0 : (min_of(key - low, mask + 1) + 1) << 16; });
    }
    Entry<std::uint32_t> entries[kKept];
    SIMT_UNROLL
    for (unsigned i = 0; i < kKept; ++i) {
      const unsigned column = ~best.words[i].key & mask;
      entries[i] = {rows.codec.encode(data[column]), column};
    }
    sort_in_registers(entries);
    SIMT_UNROLL
    for (unsigned i = 0; i < kKept; ++i) best.words[i].key = ~entries[i].index;
  }
};

template <class Bits>
bool launch(const Rows& rows, Execution& execution) {
  constexpr auto kAlignment = static_cast<std::int64_t>(alignof(simt::Vector<Bits, kKept>));
  if (!simt::is_aligned(rows.data, kAlignment) || rows.stride * rows.element_bytes % kAlignment != 0)
    return false;
  // A lane takes up to 128 bytes, and fewer until the device is full.
  const std::int64_t runs = rows.longest / kKept;
  const std::int64_t to_fill_device = execution.device().multiprocessors * 512 / rows.count;
  const unsigned lanes = power_of_two_within(
      clamp_to(to_fill_device, rows.longest * rows.element_bytes / 128, runs), 1, simt::kWarpSize);
  const std::int64_t blocks = ceil_div(rows.count, kThreads / lanes);
  if (blocks > simt::kMaxGridSize) return false;
  execution.launch({blocks, kThreads, sizeof(std::uint32_t) * kThreads * kKept},
                   EightKernel<Bits>{rows, static_cast<unsigned>(std::countr_zero(lanes)),
                                     std::bit_ceil(static_cast<std::uint32_t>(rows.longest)) - 1,
                                     Divisor(static_cast<std::uint32_t>(rows.k))});
  return true;
}

}  // namespace

bool try_best_eight(const Rows& rows, Execution& execution) {
  if (rows.segmented || rows.ragged || rows.k > kKept || rows.longest % kKept != 0) return false;
  if (rows.element_bytes == 4) return launch<std::uint32_t>(rows, execution);
  return rows.element_bytes == 2 && launch<std::uint16_t>(rows, execution);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
