// `warp`: a row of up to 512 elements lives in the registers of a warp, or of a few of its lanes. Each lane
// sorts its own stretch, and k rounds pop the best head. It wins on many short rows with small k, such as
// the routers of a mixture of experts, and its time does not depend on the data.
#include "kernels/simt/collectives.h"
#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/sorting_network.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

constexpr unsigned kThreads = 128;

template <class Bits, unsigned PerLane>
struct WarpKernel {
  using Key = KeyOf<Bits>;
  /// The key of a narrow element leaves its low half free for the position.
  static constexpr bool kPacked = sizeof(Bits) <= 2;
  using Item = std::conditional_t<kPacked, PackedEntry, Entry<Key>>;
  static constexpr unsigned kMaxThreads = kThreads;

  Rows rows;
  unsigned lane_bits;  ///< A row has 2^lane_bits lanes.
  unsigned rounds;

  [[nodiscard]] std::size_t shared_bytes() const {
    return sizeof(Item) * (std::size_t{kThreads} * PerLane + std::size_t{kThreads >> lane_bits} * rounds);
  }

  SIMT_DEVICE void run() const {
    const unsigned lanes = 1U << lane_bits;
    const unsigned member = simt::lane_index() & (lanes - 1);
    const unsigned row_in_block = simt::thread_index() >> lane_bits;
    Item* winners = simt::shared_memory<Item>() + kThreads * PerLane + row_in_block * rounds;

    if (lanes < simt::kWarpSize) simt::mark<"topk.rows_share_a_warp">();
    const std::int64_t count = rows.size();
    const std::int64_t rows_per_block = kThreads >> lane_bits;
    for (auto first = simt::block_index() * rows_per_block; first < count;
         first += simt::grid_size() * rows_per_block) {
      // Lanes past the last row repeat it, since every lane must take part in the rounds.
      // The kept pointer of `rows.at` would cost this kernel up to 20 registers.
      const Row<Bits> row = rows.with_id<Bits>(rows.id_at(min_of(first + row_in_block, count - 1)));
      Item items[PerLane];
      load_stretch(row, member * PerLane, items);
      sort_in_registers(items);
      pop_winners(items, lanes, winners);
      simt::sync_warp();
      if (first + row_in_block < count) {
        for (unsigned rank = member; rank < row.k; rank += lanes) row.write(rank, unpack(winners[rank]));
        row.fill_spare_slots(rows.k, member, lanes);
      }
      simt::sync_warp();
    }
  }

  SIMT_DEVICE static Item pack(Key key, unsigned column) {
    if constexpr (kPacked) {
      return {key + (0xffffU - column)};
    } else {
      return {key, column};
    }
  }

  SIMT_DEVICE static Entry<Key> unpack(const Item& item) {
    if constexpr (kPacked) {
      return {item.key & 0xffff0000U, ~item.key & 0xffffU};
    } else {
      return item;
    }
  }

  /// Places past the row's end get the lowest key. They lose ties too, by coming later.
  SIMT_DEVICE static void load_stretch(const Row<Bits>& row, unsigned first, Item (&items)[PerLane]) {
    if constexpr (PerLane % 8 == 0) {
      using Stretch = simt::Vector<Bits, PerLane>;
      // The warp takes one way or the other, not both.
      if (simt::ballot(first + PerLane > row.length || !simt::is_aligned(row.data, alignof(Stretch))) == 0) {
        const Stretch stretch = simt::load_vector<Bits, PerLane>(row.data + first);
        SIMT_UNROLL
        for (unsigned i = 0; i < PerLane; ++i) items[i] = pack(row.codec.encode(stretch.at[i]), first + i);
        return;
      }
    }
    simt::mark<"topk.warp_scalar_loads">();
    const Bits* source = row.data + min_of(first, row.length);
    const unsigned count = row.length - min_of(first, row.length);
    Bits loaded[PerLane] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < PerLane; ++i) {
      if (i < count) loaded[i] = source[i];
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < PerLane; ++i) {
      items[i] = pack(i < count ? row.codec.encode(loaded[i]) : 0, first + i);
    }
  }

  /// Each width has a loop of its own: a branch in every round costs 5% on many rows.
  SIMT_DEVICE void pop_winners(const Item (&items)[PerLane], unsigned lanes, Item* winners) const {
    if (lanes == simt::kWarpSize) {
      run_rounds(items, lanes, winners, [](Key key) { return simt::warp_max(key); });
    } else if (lanes == simt::kWarpSize / 2) {
      // A round waits less for two reductions than for four shuffles.
      run_rounds(items, lanes, winners, [is_upper = simt::lane_index() >= lanes](Key key) {
        const Key lower = simt::warp_max(is_upper ? Key{0} : key);
        const Key upper = simt::warp_max(is_upper ? key : Key{0});
        return is_upper ? upper : lower;
      });
    } else {
      run_rounds(items, lanes, winners, [lanes](Key key) { return simt::subwarp_max(key, lanes); });
    }
  }

  template <class BestOfRow>
  SIMT_DEVICE void run_rounds(const Item (&items)[PerLane], unsigned lanes, Item* winners,
                              BestOfRow best_of_row) const {
    // The rest of the lane's list waits in shared memory, where a run-time position costs nothing.
    Item* next = simt::shared_memory<Item>() + simt::thread_index();
    const Item* const end = next + PerLane * kThreads;
    SIMT_UNROLL
    for (unsigned i = 0; i < PerLane; ++i) next[i * kThreads] = i + 1 < PerLane ? items[i + 1] : Item{};

    // Stretches follow the order of the lanes, so the lowest lane wins a tie.
    const unsigned rivals = simt::lanes_below() & ~0U << (simt::lane_index() & ~(lanes - 1));
    Item head = items[0];
    for (unsigned round = 0; round < rounds; ++round) {
      bool wins = best_of_row(head.key) == head.key;
      if constexpr (!kPacked) {
        wins = wins && next != end;
        wins = (simt::ballot(wins) & rivals) == 0 && wins;
      }
      if (wins) {
        winners[round] = head;
        head = *next;
        next += kThreads;
      }
    }
  }
};

template <class Bits, unsigned PerLane>
void launch(const Rows& rows, unsigned lanes, Execution& execution) {
  const WarpKernel<Bits, PerLane> kernel{rows, static_cast<unsigned>(std::countr_zero(lanes)),
                                         static_cast<unsigned>(rows.most_winners())};
  execution.launch(
      {rows.blocks(execution.device(), kThreads, kThreads / lanes), kThreads, kernel.shared_bytes()}, kernel);
}

}  // namespace

Status warp(const Rows& rows, const SelectionTuning& tuning, Execution& execution) {
  if (rows.longest > kMaxWarpCols) return unsupported("warp takes rows of up to 512 elements");
  // A round is quickest on a whole warp, so each row gets one for as long as the device has warps to spare.
  const bool are_few = rows.count <= execution.device().multiprocessors * tuning.spare_warps;
  if (!are_few && try_best_eight(rows, execution)) return {};
  with_unsigned(rows.element_bytes, [&]<class Bits>(Bits) {
    // Just past a power of two, longer stretches cost less than twice the lanes. Packed entries sort cheaply.
    const std::int64_t longest_stretch = sizeof(Bits) <= 2 ? 16 : 12;
    const unsigned lanes =
        are_few ? simt::kWarpSize
                : power_of_two_within(ceil_div(rows.longest, longest_stretch), 1, simt::kWarpSize);
    const auto per_lane = ceil_div<std::int64_t>(rows.longest, lanes);
    if (per_lane <= 4) return launch<Bits, 4>(rows, lanes, execution);
    if (per_lane <= 8) return launch<Bits, 8>(rows, lanes, execution);
    if (per_lane <= 9) return launch<Bits, 9>(rows, lanes, execution);
    if (per_lane <= 12) return launch<Bits, 12>(rows, lanes, execution);
    launch<Bits, 16>(rows, lanes, execution);
  });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
