// `cluster` for unsorted winners of a short row of 16-bit floats, which one block holds in its registers.
//
// So few bits are found exactly by two histograms, of the keys' upper bytes and then their lower ones. Every
// step works on two keys at once, and no kind of data needs another.
#pragma once

#include "kernels/simt/collectives.h"
#include "kernels/topk/cluster/early_start.h"
#include "kernels/topk/cluster/held_keys.h"
#include "kernels/topk/parts/output.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

template <FloatFormat Format>
struct HalvesKernel {
  using Keys = HeldKeys<Format>;
  static constexpr unsigned kMaxThreads = 2 * kThreads;
  static constexpr bool kWaitsItself = true;
  static constexpr unsigned kDigits = 256;

  /// The digit at which the count from the top reaches k, and the keys of the digits above it.
  struct alignas(8) Found {
    unsigned digit;
    unsigned above;
  };
  struct alignas(16) Memory {
    /// The upper bytes' counts, the lower bytes', and one for the keys whose upper byte is another.
    std::uint32_t counts[2 * kDigits + 4];
    Found found[2];
    std::uint32_t partials[simt::kWarpSize];
  };

  Rows rows;
  DeviceStatus* status;
  Prefetch prefetch;
  unsigned longest_taken;

  /// The winners' columns follow the rest.
  static std::size_t shared_bytes(std::int64_t k) {
    return sizeof(Memory) + static_cast<std::size_t>(k) * sizeof(std::uint32_t);
  }
  SIMT_DEVICE static Memory& memory() { return *simt::shared_memory<Memory>(); }
  SIMT_DEVICE static std::uint32_t* columns() { return simt::shared_memory<std::uint32_t>(sizeof(Memory)); }

  SIMT_DEVICE void run() const {
    prefetch.start<std::uint16_t>(rows, simt::block_index(), 0);
    if (const unsigned first = 4 * simt::thread_index(); first < 2 * kDigits)
      simt::store_vector(memory().counts + first, Packed{});
    simt::sync_block();
    Keys keys;
    const auto row =
        open_row<std::uint16_t>(rows, simt::block_index(), [&](const auto& opened, auto when_ready) {
          keys = Keys(opened, 0);
          when_ready([&] { keys.load(opened); });
        });
    fill_short_row(rows, simt::block_index(), row, status);
    if (row.k > 0 && row.length <= longest_taken) {
      if (Keys::vectors_of(row) <= Keys::kVectors * simt::block_size()) [[likely]] {
        select<true>(row, keys);
      } else {
        select<false>(row, keys);
      }
    }
  }

  /// A segment that is longer than expected is not `Held`, and each pass reads it in pieces.
  template <bool Held>
  SIMT_DEVICE static void select(const Row<std::uint16_t>& row, Keys& keys) {
    const auto count = [](std::uint32_t* counts, std::uint32_t offset) {
      simt::atomic_add(reinterpret_cast<std::uint32_t*>(reinterpret_cast<std::byte*>(counts) + offset), 1);
    };
    const auto count_upper = [&](std::uint32_t pair) {
      count(memory().counts, simt::weigh_upper_bytes(pair, 4, 0));
      count(memory().counts, simt::weigh_upper_bytes(pair, 0, 4));
    };
    const Output<std::uint16_t> output(row);
    const auto for_each_piece = [&](auto visit) {
      if constexpr (Held) {
        visit();
      } else {
        SIMT_NO_UNROLL
        for (unsigned first = 0; first < Keys::vectors_of(row);
             first += Keys::kVectors * simt::block_size()) {
          keys = Keys(row, first);
          keys.load(row);
          keys.encode(row.codec.is_ascending(), [](std::uint32_t) {});
          visit();
        }
      }
    };

    if constexpr (Held) {
      keys.encode(row.codec.is_ascending(), count_upper);
    } else {
      for_each_piece([&] { keys.for_each_pair(count_upper); });
    }
    const Found upper = find(0, row.k);

    for_each_piece([&] {
      keys.for_each_pair([&](std::uint32_t pair) {
        const std::uint32_t digits = simt::distances_of_halves(pair, upper.digit * kDigits, kDigits);
        count(memory().counts + kDigits, simt::weigh_halves(digits, 4, 0));
        count(memory().counts + kDigits, simt::weigh_halves(digits, 0, 4));
      });
    });
    const Found lower = find(1, row.k - upper.above);

    Progress progress{0, row.k - upper.above - lower.above};
    for_each_piece([&] {
      list_winners(keys, upper.digit * kDigits + lower.digit, progress);
      simt::sync_block();
    });
    SIMT_NO_UNROLL
    for (unsigned rank = simt::thread_index(); rank < row.k; rank += simt::block_size())
      output.copy(rank, columns()[rank]);
  }

  /// Waits for the counting. The histogram holds at least k.
  SIMT_DEVICE static Found find(unsigned histogram, unsigned k) {
    constexpr unsigned kOwn = kDigits / simt::kWarpSize;
    simt::sync_block();
    if (simt::warp_index() == 0) {
      const auto counts = simt::load_vector<std::uint32_t, kOwn>(memory().counts + (histogram + 1) * kDigits -
                                                                 (simt::lane_index() + 1) * kOwn);
      unsigned sums[kOwn + 1] = {};
      SIMT_UNROLL
      for (unsigned i = 0; i < kOwn; ++i) sums[i + 1] = sums[i] + counts.at[kOwn - 1 - i];
      const unsigned above = simt::warp_inclusive_sum(sums[kOwn]) - sums[kOwn];
      Found found{0, 0};
      SIMT_UNROLL
      for (unsigned i = 1; i < kOwn; ++i) {
        if (sums[i] < k - above) found = {i, sums[i]};
      }
      found = {kDigits - 1 - simt::lane_index() * kOwn - found.digit, above + found.above};
      if (above < k && k <= above + sums[kOwn]) memory().found[histogram] = found;
    }
    simt::sync_block();
    return memory().found[histogram];
  }

  struct Progress {
    unsigned written;
    unsigned ties_wanted;
  };

  /// Lists the columns of the keys above the pivot, and of the first of those at it.
  SIMT_DEVICE static void list_winners(const Keys& keys, std::uint32_t pivot, Progress& progress) {
    auto [winners, ties] = keys.compare(pivot);
    const auto [before, total] =
        simt::block_prefix_sum(simt::popcount(winners) << 16 | simt::popcount(ties), memory().partials);
    const auto after = [&](unsigned counts) {
      const unsigned taken = min_of(counts & 0xffff, progress.ties_wanted);
      return Progress{progress.written + (counts >> 16) + taken, progress.ties_wanted - taken};
    };
    auto [rank, ties_wanted] = after(before);
    progress = after(total);
    if (ties_wanted == 0) ties = 0;
    SIMT_NO_UNROLL
    while (simt::popcount(ties) > ties_wanted) ties ^= 1U << (simt::bit_width(ties) - 1);
    SIMT_NO_UNROLL
    for (winners |= ties; winners != 0; winners &= winners - 1)
      columns()[rank++] = keys.first_column() + simt::lowest_bit(winners);
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
