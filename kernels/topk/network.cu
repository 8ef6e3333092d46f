// `network`: a warp, or a few of its lanes, sorts a row of up to 1024 elements in registers with a bitonic
// network. Ordering two plain words costs a third of ordering two entries, so it sorts words that hold 22
// bits of a key and a rank, lowest digit first. It wins on many short rows with large k, and its time does
// not depend on the data.
#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/sorting_network.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

constexpr unsigned kThreads = 128;
constexpr unsigned kPerLane = 32;
constexpr unsigned kRankBits = 10;
constexpr unsigned kRankMask = (1U << kRankBits) - 1;
constexpr unsigned kDigitBits = 32 - kRankBits;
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
    SIMT_UNROLL
    for (unsigned gap = kPerLane / 2; gap > 0; gap /= 2) {
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerLane; ++i) {
        if ((i & gap) != 0) continue;
        const std::uint32_t first = words[i].key;
        words[i].key = max_of(first, words[i + gap].key);
        words[i + gap].key = min_of(first, words[i + gap].key);
      }
    }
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
  static constexpr unsigned kDigits = ceil_div<unsigned>(8 * sizeof(Bits), kDigitBits);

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

  /// A word's low bits are its rank so far, which makes each pass stable.
  SIMT_DEVICE void rank_places(Memory& memory) const {
    const unsigned first_rank = simt::lane_index() * kPerLane;
    std::uint16_t* own_places = &memory.place_of(first_rank);
    Words words;
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerLane; ++i) words[i].key = first_rank + i;
    SIMT_NO_UNROLL
    for (unsigned digit = kDigits; digit-- > 0;) {
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerLane; ++i) {
        own_places[i] = static_cast<std::uint16_t>(words[i].key);
        const Key key = memory.key_at(words[i].key) << digit * kDigitBits;
        words[i].key =
            (static_cast<std::uint32_t>(key >> (8 * sizeof(Key) - 32)) | kRankMask) - (first_rank + i);
      }
      simt::sync_warp();
      sort_across_lanes(words, 1U << lane_bits);
      SIMT_UNROLL
      for (auto& word : words) word.key = memory.place_of(~word.key & kRankMask);
      simt::sync_warp();
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerLane; ++i) own_places[i] = static_cast<std::uint16_t>(words[i].key);
    simt::sync_warp();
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
