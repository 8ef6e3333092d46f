// `network`: a warp, or a few of its lanes, sorts a row of up to 1024 elements in registers with a bitonic
// network. Ordering two plain words costs a third of ordering two entries, so it sorts words that hold a
// key's leading 22 bits and its place. Few keys share those, so swapping neighbours usually settles each
// later digit, and otherwise the network runs again. It wins on many short rows with large k.
#include "kernels/simt/collectives.h"
#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/output.h"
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

/// A warp's words in shared memory, a line for each lane. The padding spreads its vectors over the banks.
struct alignas(simt::kVectorBytes) Square {
  using Vector = simt::Vector<PackedEntry>;
  static constexpr unsigned kPerVector = simt::kPerVector<PackedEntry>;
  PackedEntry lines[simt::kWarpSize][kPerLane + kPerVector];

  SIMT_DEVICE void put_line(const Words& words) {
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerLane; i += kPerVector)
      simt::store_vector(&lines[simt::lane_index()][i],
                         Vector{{words[i], words[i + 1], words[i + 2], words[i + 3]}});
    simt::sync_warp();
  }

  /// Afterwards word i of lane j is what word j of lane i was.
  SIMT_DEVICE void transpose(Words& words) {
    put_line(words);
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerLane; ++i) words[i] = lines[i][simt::lane_index()];
    simt::sync_warp();
  }
};

/// Sorts the words of each aligned run of `lanes` lanes, highest first. Every step compares a lane's own
/// words: for those that reach across lanes, the words are transposed.
SIMT_DEVICE void sort_across_lanes(Words& words, unsigned lanes, Square& square) {
  // Every other run is sorted with its words inverted, so that two runs together fall and then rise.
  std::uint32_t inverted = 0;
  const auto invert_odd_runs = [&](unsigned run) {
    const std::uint32_t change = inverted ^ ((simt::lane_index() & (lanes - 1) & run) != 0 ? ~0U : 0);
    const std::uint32_t factor = simt::add_multiple<2>(1, change);
    SIMT_UNROLL
    for (PackedEntry& word : words) word.key = word.key * factor + change;
    inverted ^= change;
  };
  invert_odd_runs(1);
  sort_in_registers(words);
  SIMT_NO_UNROLL
  for (unsigned run = 2; run <= lanes; run *= 2) {
    invert_odd_runs(run);
    SIMT_NO_UNROLL
    for (int turn = 0; turn < 2; ++turn) {
      square.transpose(words);
      sort_bitonic(words, turn == 0 ? run : kPerLane);
    }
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
    for (unsigned i = 2; i < kPerLane; i += 2) order_pair(words[i - 1], words[i], i / 2);
    SIMT_UNROLL
    for (unsigned i = 1; i < kPerLane; i += 2) order_pair(words[i - 1], words[i], i / 2);
  }
}

/// A lane's i-th element has the place 32 i + lane, so the places of a row rise with its columns.
template <class Key>
struct WarpMemory {
  Key keys[kMaxNetworkCols];
  Square square;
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
    // Lanes past the last row repeat it, since every lane must take part in the network.
    const std::int64_t position = simt::grid_thread_index() >> lane_bits;
    const Row<Bits> row = rows.at<Bits>(min_of(position, rows.count - 1));

    Words words;
    load_words(row, member, words, memory);
    simt::sync_warp();
    rank_places(words, memory);
    if (position >= rows.count) return;
    const Output<Bits> output(row);
    const auto* lines = &memory.square.lines[simt::lane_index() - member];
    for (unsigned rank = member; rank < row.k; rank += lanes) {
      const unsigned place = ~lines[rank / kPerLane][rank % kPerLane].key & kRankMask;
      output.write(rank, {memory.keys[place], place / simt::kWarpSize * lanes + (place & (lanes - 1))});
    }
    if (rows.ragged) row.fill_spare_slots(rows.k, member, lanes);
  }

  /// A word's low bits are its place, inverted, so the earlier wins a tie. Places past the row's end get the
  /// lowest key, and come later.
  SIMT_DEVICE void load_words(const Row<Bits>& row, unsigned member, Words& words, Memory& memory) const {
    const unsigned lanes = 1U << lane_bits;
    Bits loaded[kPerLane] = {};
    if (row.length > 0) {
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerLane; ++i)
        loaded[i] = row.data[min_of(member + i * lanes, row.length - 1)];
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerLane; ++i) {
      const unsigned place = i * simt::kWarpSize + simt::lane_index();
      const Key key = member + i * lanes < row.length ? row.codec.encode(loaded[i]) : 0;
      memory.keys[place] = key;
      words[i].key = (leading_word(key) | kRankMask) - place;
    }
  }

  SIMT_DEVICE void rank_places(Words& words, Memory& memory) const {
    SIMT_NO_UNROLL
    for (unsigned settled = kFirstDigitBits;; settled += kLaterDigitBits) {
      if (settled == kFirstDigitBits || !sort_if_nearly_sorted(words))
        sort_across_lanes(words, 1U << lane_bits, memory.square);
      if (settled >= 8 * sizeof(Bits)) break;
      take_next_digit(words, settled, memory);
    }
    memory.square.put_line(words);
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
      const std::uint32_t digit = leading_word(memory.keys[~previous & kRankMask] << settled) >> kRankBits;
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
