// `network`: a warp, or a few of its lanes, sorts a row of up to 1024 elements in registers with a bitonic
// network. Ordering two plain words costs a third of ordering two entries, so it sorts words that hold a
// key's leading 22 bits and its place. Few keys share those, so swapping neighbours usually settles each
// later digit, and otherwise the network runs again. It wins on many short rows with large k.
#include "kernels/simt/collectives.h"
#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/sorting_network.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

constexpr unsigned kThreads = 128;
constexpr unsigned kPerLane = 32;
constexpr unsigned kRankBits = 10;
constexpr unsigned kRankMask = (1U << kRankBits) - 1;
constexpr unsigned kFirstDigitBits = 32 - kRankBits;
constexpr unsigned kLaterDigitBits = 32 - 2 * kRankBits;
static_assert(kPerLane * simt::kWarpSize == kMaxNetworkCols && kMaxNetworkCols == 1U << kRankBits);

using Words = PackedEntry[kPerLane];

/// Against the lane `distance` away: word i meets its word i or, if `Mirrored`, its i-th from the end.
template <bool Mirrored>
SIMT_DEVICE void order_across_lanes(Words& words, unsigned distance) {
  const bool comes_first = simt::lane_index() < (simt::lane_index() ^ distance);
  const auto keep = [&](PackedEntry& own, std::uint32_t other) {
    own.key = comes_first ? max_of(own.key, other) : min_of(own.key, other);
  };
  SIMT_UNROLL
  for (unsigned i = 0; i < kPerLane / 2; ++i) {
    const std::uint32_t front = simt::shuffle_xor(words[i].key, distance);
    const std::uint32_t back = simt::shuffle_xor(words[kPerLane - 1 - i].key, distance);
    keep(words[i], Mirrored ? back : front);
    keep(words[kPerLane - 1 - i], Mirrored ? front : back);
  }
}

/// Sorts the words of each aligned run of `lanes` lanes, highest first.
SIMT_DEVICE void sort_across_lanes(Words& words, unsigned lanes) {
  sort_in_registers(words);
  SIMT_NO_UNROLL
  for (unsigned run = 2; run <= lanes; run *= 2) {
    order_across_lanes<true>(words, run - 1);
    SIMT_NO_UNROLL
    for (unsigned distance = run / 4; distance > 0; distance /= 2) order_across_lanes<false>(words, distance);
    sort_bitonic(words);
  }
}

/// Swaps neighbours for a few rounds. Returns whether the warp's words are then in order.
SIMT_DEVICE bool sort_if_nearly_sorted(Words& words) {
  constexpr unsigned kMaxRounds = 4;
  const unsigned lane = simt::lane_index();
  std::uint32_t& first = words[0].key;
  std::uint32_t& last = words[kPerLane - 1].key;
  SIMT_NO_UNROLL
  for (unsigned round = 0;; ++round) {
    const std::uint32_t before = simt::shuffle_up(last, 1);
    const std::uint32_t after = simt::shuffle(first, lane + 1);
    bool is_sorted = lane == 0 || before > first;
    SIMT_UNROLL
    for (unsigned i = 1; i < kPerLane; ++i) is_sorted &= words[i - 1].key > words[i].key;
    if (simt::ballot(!is_sorted) == 0) return true;
    if (round == kMaxRounds) return false;

    if (lane > 0) first = min_of(first, before);
    if (lane + 1 < simt::kWarpSize) last = max_of(last, after);
    SIMT_UNROLL
    for (unsigned i = 2; i < kPerLane; i += 2) order_words(words[i - 1], words[i]);
    SIMT_UNROLL
    for (unsigned i = 1; i < kPerLane; i += 2) order_words(words[i - 1], words[i]);
  }
}

/// A warp's rows lie one after another in 1024 places. The padding gives each lane's stretch its own bank.
template <class Key>
struct WarpMemory {
  Key keys[kMaxNetworkCols + simt::kWarpSize];
  std::uint16_t places[kMaxNetworkCols + 2 * simt::kWarpSize];

  SIMT_DEVICE Key& key_at(unsigned place) { return keys[place + place / kPerLane]; }
  SIMT_DEVICE std::uint16_t& place_of(unsigned rank) { return places[rank + rank / kPerLane * 2]; }
};

template <class Bits>
struct NetworkKernel {
  using Key = KeyOf<Bits>;
  using Memory = WarpMemory<Key>;
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = sizeof(Key) == 4 ? 5 : 4;

  Rows rows;
  unsigned lane_bits;  ///< A row has 2^lane_bits lanes.

  SIMT_DEVICE void run() const {
    Memory& memory = simt::shared_memory<Memory>()[simt::warp_index()];
    const unsigned lanes = 1U << lane_bits;
    const unsigned member = simt::lane_index() & (lanes - 1);
    const unsigned first_place = (simt::lane_index() - member) * kPerLane;
    // Lanes past the last row repeat it, since every lane must take part in the network.
    const std::int64_t position = simt::grid_thread_index() >> lane_bits;
    const Row<Bits> row = rows.at<Bits>(min_of(position, rows.count - 1));

    load_keys(row, member, first_place, memory);
    simt::sync_warp();
    rank_places(memory);
    if (position >= rows.count) return;
    for (unsigned rank = member; rank < row.k; rank += lanes) {
      const unsigned place = memory.place_of(first_place + rank);
      row.write(rank, {memory.key_at(place), place - first_place});
    }
    if (rows.ragged) row.fill_spare_slots(rows.k, member, lanes);
  }

  /// Places past the row's end get the lowest key. They lose ties too, by coming later.
  SIMT_DEVICE void load_keys(const Row<Bits>& row, unsigned member, unsigned first_place,
                             Memory& memory) const {
    Bits loaded[kPerLane] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerLane; ++i) {
      if (const unsigned column = member + (i << lane_bits); column < row.length)
        loaded[i] = row.data[column];
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerLane; ++i) {
      const unsigned column = member + (i << lane_bits);
      memory.key_at(first_place + column) = column < row.length ? row.codec.encode(loaded[i]) : 0;
    }
  }

  /// A word's low bits are its place, inverted, so the earlier wins a tie.
  SIMT_DEVICE void rank_places(Memory& memory) const {
    const unsigned first_rank = simt::lane_index() * kPerLane;
    Words words;
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerLane; ++i)
      words[i].key = (leading_word(memory.key_at(first_rank + i)) | kRankMask) - (first_rank + i);
    SIMT_NO_UNROLL
    for (unsigned settled = kFirstDigitBits;; settled += kLaterDigitBits) {
      if (settled == kFirstDigitBits || !sort_if_nearly_sorted(words))
        sort_across_lanes(words, 1U << lane_bits);
      if (settled >= 8 * sizeof(Bits)) break;
      take_next_digit(words, settled, memory);
    }
    std::uint16_t* own_places = &memory.place_of(first_rank);
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerLane; ++i)
      own_places[i] = static_cast<std::uint16_t>(~words[i].key & kRankMask);
    simt::sync_warp();
  }

  SIMT_DEVICE static std::uint32_t leading_word(Key key) {
    return static_cast<std::uint32_t>(key >> (8 * sizeof(Key) - 32));
  }

  /// Sorted words that tie so far form a run. Each word becomes its run's number, inverted, above the digit
  /// after the key's `settled` bits.
  SIMT_DEVICE void take_next_digit(Words& words, unsigned settled, Memory& memory) const {
    constexpr std::uint32_t kRun = 1U << kFirstDigitBits;
    std::uint32_t previous = simt::shuffle_up(words[kPerLane - 1].key, 1);
    if ((simt::lane_index() & ((1U << lane_bits) - 1)) == 0) previous = ~words[0].key;
    std::uint32_t runs = 0;
    SIMT_UNROLL
    for (PackedEntry& word : words) {
      runs += (word.key ^ previous) > kRankMask ? kRun : 0;
      previous = word.key;
      const std::uint32_t digit = leading_word(memory.key_at(~previous & kRankMask) << settled) >> kRankBits;
      word.key = ((digit & ~kRankMask) | (previous & kRankMask)) - runs;
    }
    const std::uint32_t earlier_runs = simt::warp_inclusive_sum(runs) - runs;
    SIMT_UNROLL
    for (PackedEntry& word : words) word.key -= earlier_runs;
  }
};

}  // namespace

Status network(const Rows& rows, Execution& execution) {
  if (rows.longest > kMaxNetworkCols) return unsupported("network takes rows of up to 1024 elements");
  const unsigned lanes =
      power_of_two_within(ceil_div<std::int64_t>(rows.longest, kPerLane), 1, simt::kWarpSize);
  const std::int64_t blocks = ceil_div(rows.count, kThreads / lanes);
  if (blocks > simt::kMaxGridSize) return unsupported("network takes fewer rows");
  with_unsigned(rows.element_bytes, [&]<class Bits>(Bits) {
    using Kernel = NetworkKernel<Bits>;
    execution.launch({blocks, kThreads, kThreads / simt::kWarpSize * sizeof(typename Kernel::Memory)},
                     Kernel{rows, static_cast<unsigned>(std::countr_zero(lanes))});
  });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
