// A block's part in a stable split: where each item of its tile goes when the tile is ordered by digit.
#pragma once

#include "kernels/common/integer.h"
#include "kernels/simt/collectives.h"

namespace lockstep::inline LOCKSTEP_TARGET::split {

/// A thread adds up the counters of this many digits, as the 16-bit fields of one word.
inline constexpr unsigned kDigitsPerThread = 4;

/// A warp takes consecutive items, 32 at a time, so that ranks within it follow the input's order.
template <unsigned PerThread>
SIMT_DEVICE unsigned place_in_tile(unsigned i) {
  return (simt::warp_index() * PerThread + i) * simt::kWarpSize + simt::lane_index();
}

/// Shared memory holds a word of the caller's for each digit, then each warp's counters, which the caller may
/// overwrite once all threads have their slots.
class TileRanks {
 public:
  SIMT_HOST_DEVICE explicit TileRanks(unsigned digits) : words_(ceil_div(digits, kDigitsPerThread)) {}

  [[nodiscard]] SIMT_HOST_DEVICE unsigned fixed_bytes() const {
    return kPartialBytes + words_ * kDigitsPerThread * unsigned{sizeof(std::uint64_t)};
  }
  [[nodiscard]] std::size_t counter_bytes(unsigned threads) const {
    return sizeof(std::uint64_t) * words_ * (threads / simt::kWarpSize);
  }

  SIMT_DEVICE static std::uint64_t* digit_words() {
    return simt::shared_memory<std::uint64_t>(kPartialBytes);
  }

  /// Sets the slots of the thread's items, and calls `note_start(digit, slot)` once for each digit, and for
  /// up to three past the last.
  template <unsigned PerThread, class DigitAt, class NoteStart>
  SIMT_DEVICE void find_slots(unsigned bits, DigitAt digit_at, NoteStart note_start,
                              unsigned (&slots)[PerThread]) const {
    rank_in_warp(bits, digit_at, slots);
    simt::sync_block();
    turn_counts_into_slots(note_start);
    simt::sync_block();
    SIMT_UNROLL
    for (unsigned i = 0; i < PerThread; ++i) slots[i] += own_counters()[digit_at(i)];
  }

 private:
  using Counter [[gnu::may_alias]] = std::uint16_t;
  static constexpr unsigned kPartialBytes = simt::kWarpSize * sizeof(unsigned);

  [[nodiscard]] SIMT_DEVICE std::uint64_t* words_of(unsigned warp) const {
    return simt::shared_memory<std::uint64_t>(fixed_bytes()) + warp * words_;
  }
  [[nodiscard]] SIMT_DEVICE Counter* own_counters() const {
    return reinterpret_cast<Counter*>(words_of(simt::warp_index()));
  }

  /// Over the warp. That is so past a row's end, and in the high bytes of small integers.
  template <unsigned Count>
  SIMT_DEVICE static bool are_all_equal(const unsigned (&digits)[Count]) {
    unsigned differences = 0;
    const unsigned first = simt::shuffle(digits[0], 0);
    SIMT_UNROLL
    for (const unsigned digit : digits) differences |= digit ^ first;
    return simt::ballot(differences != 0) == 0;
  }

  /// For each item, how many earlier ones of the warp have its digit.
  template <unsigned PerThread, class DigitAt>
  SIMT_DEVICE void rank_in_warp(unsigned bits, DigitAt digit_at, unsigned (&ranks)[PerThread]) const {
    constexpr unsigned kBatch = 8;
    for (unsigned word = simt::lane_index(); word < words_; word += simt::kWarpSize)
      words_of(simt::warp_index())[word] = 0;
    SIMT_UNROLL
    for (unsigned first = 0; first < PerThread; first += kBatch) {
      unsigned digits[kBatch];
      unsigned peers[kBatch];
      SIMT_UNROLL
      for (unsigned i = 0; i < kBatch; ++i) {
        digits[i] = digit_at(first + i);
        peers[i] = kAllOnes<unsigned>;
      }
      if (are_all_equal(digits)) {
        Counter& counter = own_counters()[digits[0]];
        simt::sync_warp();
        SIMT_UNROLL
        for (unsigned i = 0; i < kBatch; ++i)
          ranks[first + i] = counter + i * simt::kWarpSize + simt::lane_index();
        simt::sync_warp();
        if (simt::lane_index() == 0) counter = static_cast<std::uint16_t>(counter + kBatch * simt::kWarpSize);
        continue;
      }
      SIMT_NO_UNROLL
      for (unsigned bit = 1; bit >> bits == 0; bit *= 2) {
        SIMT_UNROLL
        for (unsigned i = 0; i < kBatch; ++i) {
          const bool is_set = (digits[i] & bit) != 0;
          const unsigned lanes_set = simt::ballot(is_set);
          peers[i] &= is_set ? lanes_set : ~lanes_set;
        }
      }
      SIMT_UNROLL
      for (unsigned i = 0; i < kBatch; ++i) {
        Counter& counter = own_counters()[digits[i]];
        simt::sync_warp();
        ranks[first + i] = counter + simt::popcount(peers[i] & simt::lanes_below());
        simt::sync_warp();
        const bool is_last_peer = peers[i] >> simt::lane_index() == 1;
        if (is_last_peer) counter = static_cast<std::uint16_t>(ranks[first + i] + 1);
      }
    }
  }

  /// A tile has under 2^16 items, so no sum carries from one field into the next.
  template <class NoteStart>
  SIMT_DEVICE void turn_counts_into_slots(NoteStart note_start) const {
    constexpr std::uint64_t kEachField = 0x0001000100010001;
    const unsigned word = simt::thread_index();
    const unsigned warps = word < words_ ? simt::warp_count() : 0;
    std::uint64_t counts = 0;
    for (unsigned warp = 0; warp < warps; ++warp) counts += words_of(warp)[word];
    const std::uint64_t running = counts * kEachField;
    const unsigned before =
        simt::block_prefix_sum(static_cast<unsigned>(running >> 48), simt::shared_memory<unsigned>()).before;
    if (word >= words_) return;

    std::uint64_t slots = running - counts + before * kEachField;
    SIMT_UNROLL
    for (unsigned field = 0; field < kDigitsPerThread; ++field)
      note_start(word * kDigitsPerThread + field, static_cast<unsigned>(slots >> 16 * field) & 0xffff);
    for (unsigned warp = 0; warp < warps; ++warp) {
      const std::uint64_t own = words_of(warp)[word];
      words_of(warp)[word] = slots;
      slots += own;
    }
  }

  unsigned words_;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::split
