// One pass of a radix sort, for partition and for sorting rows: it orders each row's (key, value) pairs by a
// digit of the key, and keeps their order otherwise.
//
// Blocks count the digits of groups of tiles, a scan gives each group its place for every digit, and then a
// block a tile orders its pairs in shared memory, so that they leave in runs. Neighbouring tiles run at the
// same time, so even short runs join up in the L2 cache. Rows of one tile need only the last step.
//
// A job has the types Key and Value, `digit_of(key)`, `last_key()` with the last digit, and `row(index)`,
// which gives:
//
//     length
//     read_keys(use)     calls use(array, key_of), where key_of(array[i]) is key i
//     read_values(use)   calls use(value_at)
//     write(use)         calls use(put), for put(place, key, value)
//
// The callbacks keep a job's choice between sources out of the unrolled loops.
#pragma once

#include "kernels/common/divisor.h"
#include "kernels/common/execution.h"
#include "kernels/common/tile_ranks.h"

namespace lockstep::inline LOCKSTEP_TARGET::split {

inline constexpr unsigned kMostThreads = 512;

/// The scan holds a digit's counts in the registers of a few threads.
inline constexpr unsigned kGroupsPerThread = 9;
inline constexpr unsigned kMostGroups = kGroupsPerThread * 32;
/// It keeps a group's counts within 32 bits.
inline constexpr std::int64_t kMaxLength = std::int64_t{1} << 40;

template <class Job>
inline constexpr unsigned kPerThread = sizeof(typename Job::Key) == 8 ? 8 : 16;

/// The most digits that one pass tells apart. A large block's tile does not fit in every card's shared
/// memory.
inline unsigned most_digits(const simt::Device& device) {
  return kDigitsPerThread * (device.max_shared_bytes >= 128 << 10 ? kMostThreads : kMostThreads / 2);
}

struct Tiling {
  std::int64_t rows;
  unsigned digits;
  unsigned bits;  ///< Of a digit.
  unsigned threads;
  unsigned tile;
  Divisor<std::uint32_t> tiles_per_row;
  Divisor<std::uint32_t> tiles_per_group;
  Divisor<std::uint32_t> groups_per_row;
  std::uint32_t* in_group;  ///< [tiles, digits]: the items with that digit in the group's earlier tiles.
  std::uint32_t* below;     ///< [groups, digits + 1]: the group's items with a lower digit.
  std::uint64_t* places;    ///< [groups, digits]: where the group's first item with that digit goes.
  std::int64_t* starts;  ///< If not null, gets where each digit starts in the one row, and then its length.

  /// `longest` must be 1 to kMaxLength, and the tiles must fit a grid.
  template <class Job>
  static Tiling of(std::int64_t rows, std::int64_t longest, unsigned digits, Execution& execution) {
    // Larger tiles make longer runs, and smaller ones fill the device sooner.
    const std::int64_t wave = 2 * execution.device().multiprocessors;
    const unsigned most = most_digits(execution.device()) / kDigitsPerThread;
    const unsigned least = power_of_two_within(ceil_div(digits, kDigitsPerThread), 128, most);
    const auto for_whole_row = ceil_div<std::int64_t>(longest, kPerThread<Job>);
    const unsigned threads =
        power_of_two_within(for_whole_row <= most ? for_whole_row : rows * for_whole_row / wave, least, most);

    const unsigned tile = threads * kPerThread<Job>;
    const auto tiles = ceil_div<std::int64_t>(longest, tile);
    const std::int64_t per_group =
        ceil_div(tiles, min_of<std::int64_t>(ceil_div(wave, rows) + (longest >> 31), kMostGroups));
    const std::int64_t groups = ceil_div(tiles, per_group);
    const std::int64_t counted_rows = tiles > 1 ? rows : 0;
    const auto divisor = [](std::int64_t value) { return Divisor(static_cast<std::uint32_t>(value)); };
    return {rows,
            digits,
            static_cast<unsigned>(std::bit_width(digits - 1)),
            threads,
            tile,
            divisor(tiles),
            divisor(per_group),
            divisor(groups),
            execution.scratch<std::uint32_t>(per_group > 1 ? counted_rows * tiles * digits : 0),
            execution.scratch<std::uint32_t>(counted_rows * groups * (digits + 1)),
            execution.scratch<std::uint64_t>(counted_rows * groups * digits),
            nullptr};
  }

  [[nodiscard]] SIMT_HOST_DEVICE bool has_one_tile_a_row() const { return tiles_per_row.value() == 1; }
  [[nodiscard]] std::int64_t tiles() const { return rows * tiles_per_row.value(); }
};

/// The keys of a tile that a thread holds.
template <class Job>
struct TileKeys {
  static constexpr unsigned kCount = kPerThread<Job>;
  std::int64_t first;
  unsigned size;
  typename Job::Key at[kCount];

  template <class Row>
  SIMT_DEVICE TileKeys(const Job& job, const Row& row, unsigned tile, unsigned index)
      : first(std::int64_t{index} * tile),
        size(static_cast<unsigned>(clamp_to<std::int64_t>(row.length - first, 0, tile))) {
    row.read_keys([&](const auto* array, auto key_of) {
      const auto* own = array + first + place_in_tile<kCount>(0);
      std::decay_t<decltype(*array)> loaded[kCount];
      SIMT_UNROLL
      for (unsigned i = 0; i < kCount; ++i) loaded[i] = has(i) ? own[i * simt::kWarpSize] : 0;
      SIMT_UNROLL
      for (unsigned i = 0; i < kCount; ++i) at[i] = key_of(loaded[i]);
    });
    if (size == tile) return;
    // The places past the row's end take the last slots.
    SIMT_UNROLL
    for (unsigned i = 0; i < kCount; ++i) at[i] = has(i) ? at[i] : job.last_key();
  }

  [[nodiscard]] SIMT_DEVICE bool has(unsigned i) const {
    return static_cast<int>(i * simt::kWarpSize) < static_cast<int>(size - place_in_tile<kCount>(0));
  }
  [[nodiscard]] SIMT_DEVICE std::int64_t position(unsigned i) const {
    return first + place_in_tile<kCount>(0) + i * simt::kWarpSize;
  }
};

/// A block a group.
template <class Job>
struct CountKernel {
  static constexpr unsigned kMaxThreads = kMostThreads;
  static constexpr unsigned kMinBlocks = 2;
  Tiling tiling;
  Job job;

  SIMT_DEVICE void run() const {
    const auto [row_index, group] = tiling.groups_per_row.divide(simt::block_index());
    const auto row = job.row(row_index);
    auto* counts = simt::shared_memory<std::uint32_t>(simt::kWarpSize * sizeof(unsigned));
    const unsigned first = group * tiling.tiles_per_group.value();
    const unsigned end = min_of(first + tiling.tiles_per_group.value(), tiling.tiles_per_row.value());
    for (unsigned tile = first; tile < end; ++tile) {
      const TileKeys<Job> keys(job, row, tiling.tile, tile);
      const std::int64_t number = std::int64_t{row_index} * tiling.tiles_per_row.value() + tile;
      for (unsigned digit = simt::thread_index(); digit < tiling.digits; digit += simt::block_size()) {
        if (tile == first) {
          counts[digit] = 0;
        } else {
          tiling.in_group[number * tiling.digits + digit] = counts[digit];
        }
      }
      simt::sync_block();
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerThread<Job>; ++i) {
        if (keys.has(i)) simt::atomic_add(&counts[job.digit_of(keys.at[i])], 1);
      }
      simt::sync_block();
    }

    const unsigned own_first = min_of(simt::thread_index() * kDigitsPerThread, tiling.digits);
    const unsigned own_end = min_of(own_first + kDigitsPerThread, tiling.digits);
    std::uint32_t own = 0;
    for (unsigned digit = own_first; digit < own_end; ++digit) own += counts[digit];
    std::uint32_t sum = simt::block_prefix_sum(own, simt::shared_memory<std::uint32_t>()).before;
    std::uint32_t* below = tiling.below + std::int64_t{simt::block_index()} * (tiling.digits + 1);
    if (simt::thread_index() == 0) below[0] = 0;
    for (unsigned digit = own_first; digit < own_end; ++digit) below[digit + 1] = sum += counts[digit];
  }
};

/// A thread takes one digit of a stretch of a row's groups. An item goes after the lower digits of every
/// group, and after its own digit in the earlier groups.
struct ScanKernel {
  static constexpr unsigned kMaxThreads = 256;
  struct alignas(16) Sums {
    std::uint64_t lower;
    std::uint64_t same;
  };
  Tiling tiling;
  unsigned stretches;
  Divisor<std::uint32_t> digits_per_block;
  Divisor<std::uint32_t> blocks_per_row;

  SIMT_DEVICE void run() const {
    const auto [row, part] = blocks_per_row.divide(simt::block_index());
    const auto [stretch, column] = digits_per_block.divide(simt::thread_index());
    const unsigned digit = part * digits_per_block.value() + column;
    const unsigned groups = digit < tiling.digits ? tiling.groups_per_row.value() : 0;
    const unsigned skipped = min_of(stretch * kGroupsPerThread, groups);
    const std::int64_t first = std::int64_t{row} * groups + skipped;

    const std::uint32_t* below = tiling.below + first * (tiling.digits + 1);
    std::uint32_t lower[kGroupsPerThread] = {};
    std::uint32_t up_to[kGroupsPerThread] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < kGroupsPerThread; ++i) {
      if (skipped + i >= groups) continue;
      lower[i] = below[i * (tiling.digits + 1) + digit];
      up_to[i] = below[i * (tiling.digits + 1) + digit + 1];
    }
    Sums own{};
    SIMT_UNROLL
    for (unsigned i = 0; i < kGroupsPerThread; ++i)
      own = {own.lower + lower[i], own.same + (up_to[i] - lower[i])};
    auto* sums = simt::shared_memory<Sums>();
    sums[simt::thread_index()] = own;
    simt::sync_block();

    std::uint64_t place = 0;
    for (unsigned other = 0; other < stretches; ++other) {
      const Sums theirs = sums[other * digits_per_block.value() + column];
      place += theirs.lower + (other < stretch ? theirs.same : 0);
    }
    std::uint64_t* places = tiling.places + first * tiling.digits;
    SIMT_UNROLL
    for (unsigned i = 0; i < kGroupsPerThread; ++i) {
      if (skipped + i < groups) places[i * tiling.digits + digit] = place;
      place += up_to[i] - lower[i];
    }
  }
};

/// The block's tile, with each item's slot once the tile is in order.
template <class Job>
struct RankedTile {
  TileKeys<Job> keys;
  unsigned slots[kPerThread<Job>];

  template <class Row>
  SIMT_DEVICE RankedTile(const Tiling& tiling, const Job& job, const Row& row, unsigned row_index,
                         unsigned tile)
      : keys(job, row, tiling.tile, tile) {
    std::uint64_t* shifts = TileRanks::digit_words();
    const bool is_alone = tiling.has_one_tile_a_row();
    const auto [group, in_group] = tiling.tiles_per_group.divide(tile);
    const std::int64_t group_at =
        (std::int64_t{row_index} * tiling.groups_per_row.value() + group) * tiling.digits;
    const std::int64_t tile_at = std::int64_t{simt::block_index()} * tiling.digits;
    for (unsigned digit = simt::thread_index(); digit < tiling.digits && !is_alone;
         digit += simt::block_size())
      shifts[digit] = tiling.places[group_at + digit] + (in_group > 0 ? tiling.in_group[tile_at + digit] : 0);

    const auto digit_at = [&](unsigned i) { return job.digit_of(keys.at[i]); };
    const auto note_start = [&](unsigned digit, unsigned slot) {
      if (digit >= tiling.digits) return;
      const std::uint64_t place = is_alone ? slot : shifts[digit];
      shifts[digit] = place - slot;
      if (tile == 0 && tiling.starts != nullptr) tiling.starts[digit] = static_cast<std::int64_t>(place);
    };
    TileRanks(tiling.digits).find_slots(tiling.bits, digit_at, note_start, slots);
    if (simt::grid_thread_index() == 0 && tiling.starts != nullptr) tiling.starts[tiling.digits] = row.length;
  }

  /// Where in its row the item in a slot goes.
  SIMT_DEVICE static std::uint64_t place_of(unsigned digit, unsigned slot) {
    return TileRanks::digit_words()[digit] + slot;
  }
};

template <class Job>
struct MoveKernel {
  using Key = typename Job::Key;
  using Value = typename Job::Value;
  static constexpr unsigned kMaxThreads = kMostThreads;
  static constexpr unsigned kMinBlocks = 2;
  static constexpr unsigned kCount = kPerThread<Job>;
  Tiling tiling;
  Job job;

  SIMT_DEVICE void run() const {
    const auto [row_index, tile_index] = tiling.tiles_per_row.divide(simt::block_index());
    const auto row = job.row(row_index);
    const RankedTile<Job> tile(tiling, job, row, row_index, tile_index);
    const unsigned fixed_bytes = TileRanks(tiling.digits).fixed_bytes();
    auto* keys = simt::shared_memory<Key>(fixed_bytes);
    auto* values = simt::shared_memory<Value>(fixed_bytes + tiling.tile * sizeof(Key));
    simt::sync_block();  // The pairs overwrite the counters.

    SIMT_UNROLL
    for (unsigned i = 0; i < kCount; ++i) keys[tile.slots[i]] = tile.keys.at[i];
    row.read_values([&](auto value_at) {
      Value loaded[kCount];
      SIMT_UNROLL
      for (unsigned i = 0; i < kCount; ++i)
        loaded[i] = tile.keys.has(i) ? value_at(tile.keys.position(i)) : 0;
      SIMT_UNROLL
      for (unsigned i = 0; i < kCount; ++i) values[tile.slots[i]] = loaded[i];
    });
    simt::sync_block();

    row.write([&](auto put) {
      constexpr unsigned kAtOnce = 4;
      for (unsigned first = simt::thread_index(); first < tile.keys.size;
           first += kAtOnce * simt::block_size()) {
        Key key[kAtOnce];
        Value value[kAtOnce];
        std::uint64_t place[kAtOnce];
        SIMT_UNROLL
        for (unsigned i = 0; i < kAtOnce; ++i) {
          const unsigned slot = min_of(first + i * simt::block_size(), tile.keys.size - 1);
          key[i] = keys[slot];
          value[i] = values[slot];
          place[i] = RankedTile<Job>::place_of(job.digit_of(key[i]), slot);
        }
        SIMT_UNROLL
        for (unsigned i = 0; i < kAtOnce; ++i) {
          if (first + i * simt::block_size() < tile.keys.size) put(place[i], key[i], value[i]);
        }
      }
    });
  }
};

/// The steps before a kernel of RankedTiles. `job` needs only the keys.
template <class Job>
void find_places(const Tiling& tiling, const Job& job, Execution& execution) {
  if (tiling.has_one_tile_a_row()) return;
  execution.launch({tiling.rows * tiling.groups_per_row.value(), tiling.threads,
                    (simt::kWarpSize + tiling.digits) * sizeof(std::uint32_t)},
                   CountKernel<Job>{tiling, job});
  constexpr unsigned kThreads = ScanKernel::kMaxThreads;
  const unsigned stretches = std::bit_ceil(ceil_div(tiling.groups_per_row.value(), kGroupsPerThread));
  const unsigned blocks_per_row = ceil_div(tiling.digits, kThreads / stretches);
  execution.launch({tiling.rows * blocks_per_row, kThreads, kThreads * sizeof(ScanKernel::Sums)},
                   ScanKernel{tiling, stretches, Divisor(kThreads / stretches), Divisor(blocks_per_row)});
}

/// The grid of a kernel of RankedTiles that keeps `item_bytes` of each item in shared memory.
inline simt::LaunchShape grid_of(const Tiling& tiling, std::size_t item_bytes) {
  const TileRanks ranks(tiling.digits);
  return {tiling.tiles(), tiling.threads,
          ranks.fixed_bytes() + max_of(ranks.counter_bytes(tiling.threads), tiling.tile * item_bytes)};
}

template <class Job>
void move_pairs(const Tiling& tiling, const Job& job, Execution& execution) {
  execution.launch(grid_of(tiling, sizeof(typename Job::Key) + sizeof(typename Job::Value)),
                   MoveKernel<Job>{tiling, job});
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::split
