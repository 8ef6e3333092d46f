// `guided`: one table too large for shared memory, where time goes with the scattered reads a query makes.
//
// A survey looks at the queries. If they are scattered, a cell map is built in the workspace, and a query
// reads its cell and then a few neighbouring entries: two or three sectors. Where the queries far outnumber
// the entries, cells carry their first keys, and one sector mostly does. If they are in order, no map is
// built: each tile of queries needs only a short stretch of the table, which goes to shared memory.
#include "kernels/searchsorted/build_cells.h"
#include "kernels/searchsorted/query_tile.h"
#include "kernels/searchsorted/regrouping.h"
#include "kernels/searchsorted/shared_keys.h"
#include "kernels/simt/collectives.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kPerThread = 8;
constexpr unsigned kTile = kThreads * kPerThread;
constexpr unsigned kZoneBlocks = kZones / kThreads;
constexpr std::int64_t kMaxEntries = std::int64_t{1} << 31;
/// Of the L2 cache: what scattered reads can count on while queries and positions stream through it.
constexpr std::int64_t kCacheBytesPerMultiprocessor = 128 << 10;

/// Three jobs that are all chains of dependent reads, and so run side by side in one launch.
template <class Bits>
struct SurveyKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  Guide<Bits> guide;

  SIMT_DEVICE void run() const {
    const std::int64_t index = simt::grid_thread_index();
    if (simt::block_index() < kZoneBlocks) {
      const KeyRange<KeyOf<Bits>> range(guide.key_at(), guide.size());
      guide.zone_starts[index] =
          range.entries_before(static_cast<unsigned>(index), guide.key_at(), guide.size());
      if (index == 0) {
        guide.zone_starts[kZones] = guide.size();
        guide.findings->range = range;
      }
    } else if (simt::block_index() == kZoneBlocks) {
      judge_order();
    } else if (const std::int64_t end = index - (kZoneBlocks + 1) * kThreads; end < 2 * guide.tiles) {
      guide.tile_ends[end] = locate_tile_end(end / 2, end % 2 == 1);
    }
  }

  [[nodiscard]] SIMT_DEVICE std::uint32_t locate_tile_end(std::int64_t tile, bool last) const {
    const Search& search = guide.search;
    const std::int64_t query = min_of(tile * kTile + (last ? kTile - 1 : 0), search.queries_per_table - 1);
    const auto key = search.codec.encode_ascending(static_cast<const Bits*>(search.queries)[query]);
    const auto probe = key - (search.left && key > 0 ? 1 : 0);
    return partition_point_by_quarters(0U, guide.size(),
                                       [&](std::uint32_t i) { return guide.key_at()(i) <= probe; });
  }

  /// Pairs of threads measure the stretch of evenly spaced tiles. A wrong verdict costs only time.
  SIMT_DEVICE void judge_order() const {
    const std::int64_t tile = guide.tiles * (simt::thread_index() / 2) / (kThreads / 2);
    const std::uint32_t own = locate_tile_end(tile, simt::thread_index() % 2 == 1);
    const std::uint32_t other = simt::shuffle_xor(own, 1);
    // In a table of middling size, the ends of a scattered tile are not far apart either.
    const std::uint32_t limit = clamp_to(guide.size() / 8, guide.max_stretch, 16 * guide.max_stretch);
    const bool is_short = max_of(own, other) - min_of(own, other) <= limit;
    const auto votes = simt::block_prefix_sum(is_short ? 1U : 0U, simt::shared_memory<unsigned>()).total;
    if (simt::thread_index() == 0) guide.findings->queries_are_ordered = votes > kThreads * 3 / 4;
  }
};

template <class Bits, bool IsKeyed>
struct ScatteredKernel {
  using Key = KeyOf<Bits>;
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = IsKeyed && sizeof(Key) == 8 ? 5 : 8;
  /// With more queries in flight, the caches drop a sector before its query has finished with it.
  using Tile = QueryTile<Bits, kThreads, IsKeyed ? 2 : 1>;
  Guide<Bits> guide;

  SIMT_DEVICE void run() const {
    if (guide.findings->queries_are_ordered) return;
    simt::mark<"searchsorted.scattered_queries">();
    auto* zones = simt::shared_memory<Zone>();
    guide.stage_zones(zones);
    simt::sync_block();

    const auto range = guide.findings->range;
    const std::int64_t end = guide.search.queries_per_table;
    for (auto first = std::int64_t{simt::block_index()} * Tile::kSize; first < end;
         first += std::int64_t{simt::grid_size()} * Tile::kSize) {
      const Tile tile(guide.search, first, end);
      if constexpr (IsKeyed) {
        tile.answer(guide.search,
                    [&](const auto& probes, auto& counts) { search_keyed(range, probes, counts); });
      } else {
        tile.answer_each(guide.search, [&](Key probe) {
          const auto [cell, fraction] = range.place_of(zones, probe);
          return search_between(probe, fraction, guide.cell_starts[cell], guide.cell_starts[cell + 1]);
        });
      }
    }
  }

  [[nodiscard]] SIMT_DEVICE std::uint32_t search_between(Key probe, std::uint32_t fraction, std::uint32_t low,
                                                         std::uint32_t high) const {
    const std::uint32_t guess = low + simt::multiply_high(fraction, high - low);
    const bool is_crowded = high > low && high - low > guide.crowded_above;
    if constexpr (!IsKeyed) {
      low = low >> guide.grain_bits << guide.grain_bits;
      high = min_of(high | ((1U << guide.grain_bits) - 1), guide.size());
    }
    if (is_crowded) try_ends(probe, low, high, guide.key_at());
    return gallop_in_cell(probe, guess, low, high, guide.key_at());
  }

  template <unsigned Count>
  SIMT_DEVICE void search_keyed(const KeyRange<Key>& range, const Key (&probes)[Count],
                                std::uint32_t (&counts)[Count]) const {
    std::uint32_t numbers[Count];
    KeyedCell<Key> cells[Count];
    SIMT_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      numbers[i] = range.cell_of(simt::shared_memory<Zone>(), probes[i]);
      cells[i] = guide.keyed_cells[numbers[i]];
    }
    bool passed_all[Count];
    SIMT_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      auto count = static_cast<std::uint32_t>(cells[i].start);
      SIMT_UNROLL
      for (const Key key : cells[i].keys) count += key <= probes[i] ? 1 : 0;
      counts[i] = min_of(count, guide.size());
      passed_all[i] = cells[i].keys[KeyedCell<Key>::kKeys - 1] <= probes[i];
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      if (!passed_all[i]) continue;
      simt::mark<"searchsorted.past_a_cells_keys">();
      counts[i] = search_between(probes[i], 0, counts[i],
                                 static_cast<std::uint32_t>(guide.keyed_cells[numbers[i] + 1].start));
    }
  }
};

template <class Bits>
struct OrderedKernel {
  using Key = KeyOf<Bits>;
  using Tile = QueryTile<Bits, kThreads, kPerThread>;
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = sizeof(Key) == 4 ? 5 : 3;
  Guide<Bits> guide;
  std::int64_t tiles_ahead;

  SIMT_DEVICE void run() const {
    if (!guide.findings->queries_are_ordered) return;
    for (std::int64_t index = simt::block_index(); index < guide.tiles; index += simt::grid_size()) {
      const Tile tile(guide.search, index * kTile, guide.search.queries_per_table);
      const std::uint32_t a = guide.tile_ends[2 * index];
      const std::uint32_t b = guide.tile_ends[2 * index + 1];
      if (simt::thread_index() == 0 && index + tiles_ahead + 1 < guide.tiles) prefetch(index + tiles_ahead);
      search_stretch(tile, min_of(a, b), max_of(a, b));
    }
  }

  /// A tile's reads follow one another, and would each wait for the memory.
  SIMT_DEVICE void prefetch(std::int64_t tile) const {
    simt::prefetch(static_cast<const Bits*>(guide.search.queries) + tile * kTile, kTile * sizeof(Bits));
    const std::uint32_t low = min_of(guide.tile_ends[2 * tile], guide.tile_ends[2 * tile + 1]);
    const std::uint32_t entries = max_of(guide.tile_ends[2 * tile], guide.tile_ends[2 * tile + 1]) - low;
    if (entries <= guide.max_stretch)
      simt::prefetch(static_cast<const Bits*>(guide.search.tables) + low, entries * sizeof(Bits));
  }

  SIMT_DEVICE void search_stretch(const Tile& tile, std::uint32_t low, std::uint32_t high) const {
    const auto key_at = guide.key_at();
    const std::uint32_t size = guide.size();
    // The entries on either side tell whether a query really belongs to the stretch.
    const Key below = low > 0 ? key_at(low - 1) : 0;
    const Key above = high < size ? key_at(high) : 0;
    const auto belongs = [&](Key probe) { return below <= probe && (high == size || probe < above); };

    if (high - low > guide.max_stretch) {
      simt::mark<"searchsorted.long_stretch">();
      return tile.answer_each(guide.search, [&](Key probe) {
        return belongs(probe) ? search_cell(probe, low, high, key_at) : search_cell(probe, 0, size, key_at);
      });
    }

    stage_keys<Bits, kThreads>(guide.search, low, high - low);
    simt::sync_block();
    tile.answer(guide.search, [&](const auto& probes, auto& counts) {
      count_staged_in_order<kMaxStretch>(high - low, probes, counts);
      bool all_belong = true;
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerThread; ++i) {
        counts[i] += low;
        all_belong &= belongs(probes[i]);
      }
      if (all_belong) return;
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerThread; ++i) {
        if (!belongs(probes[i])) counts[i] = guide.search.template count_at_most<Bits>(probes[i], size);
      }
    });
    simt::sync_block();
  }
};

/// It pays where the cache holds little of the table, and each line of that is wanted twice or more.
template <class Bits>
bool is_worth_regrouping(const Search& search, const SearchPolicy& policy, const simt::Device& device) {
  constexpr std::int64_t kLineBytes = 64;
  const std::int64_t table_bytes = search.table_size * search.element_bytes;
  return table_bytes >= policy.min_regrouped_bytes &&
         search.queries_per_table * kLineBytes >= 2 * table_bytes &&
         sizeof(typename RegroupKernel<Bits>::Memory) <= device.max_shared_bytes;
}

template <class Bits>
void search_regrouped(const Guide<Bits>& guide, Execution& execution) {
  using Groups = Regrouping<Bits>;
  const auto groups = Groups::in_scratch(guide.search, execution);
  const std::int64_t multiprocessors = execution.device().multiprocessors;
  const std::int64_t blocks = min_of(groups.tiles, 2 * multiprocessors);
  execution.launch({blocks, Groups::kThreads, sizeof(typename RegroupKernel<Bits>::Memory)},
                   RegroupKernel<Bits>{guide, groups});
  ScatteredKernel<Bits, false> scattered{guide};
  scattered.guide.search = groups.applied_to(guide.search);
  // Part of a wave, which goes through the table once. With more queries in flight, the L1 cache drops a line
  // between one step of a search and the next.
  constexpr std::int64_t kBlocksPerMultiprocessor = 3;
  execution.spread_next();
  execution.launch({multiprocessors * kBlocksPerMultiprocessor, kThreads, kZones * sizeof(Zone)}, scattered);
  execution.launch({blocks, Groups::kThreads, UngroupKernel<Bits>::kSharedBytes},
                   UngroupKernel<Bits>{guide, groups});
}

template <class Bits>
void launch(const Search& search, const SearchPolicy& policy, Execution& execution) {
  Guide<Bits> guide{};
  guide.search = search;
  // Building a cell costs about what it saves a few queries.
  const std::int64_t plain_cells = min_of(search.queries_per_table / 8, kMaxEntries);
  // Keyed cells cost twice that, and pay only while they stay in the L2 cache and seldom overflow.
  const std::int64_t keyed_cells =
      min_of(plain_cells / 2, execution.device().multiprocessors * kCacheBytesPerMultiprocessor /
                                  std::int64_t{sizeof(KeyedCell<KeyOf<Bits>>)});
  const bool is_keyed = 2 * keyed_cells >= search.table_size;
  guide.density = CellDensity::at_most(is_keyed ? keyed_cells : plain_cells, search.table_size, 2);
  guide.tiles = ceil_div<std::int64_t>(search.queries_per_table, kTile);
  guide.max_stretch = static_cast<unsigned>(policy.max_stretch);
  const std::int64_t cells = guide.density.cell_count(static_cast<std::uint32_t>(search.table_size));
  guide.crowded_above = static_cast<std::uint32_t>(5 + 2 * search.table_size / cells);
  // A grain costs each query a little, and saves reads only where a cell spans many sectors.
  const std::int64_t cell_bytes =
      search.table_size * search.element_bytes / max_of<std::int64_t>(cells - kZones, 1);
  if (!is_keyed && cell_bytes >= policy.grain_bytes)
    guide.grain_bits =
        std::countr_zero(std::bit_floor(static_cast<std::size_t>(policy.grain_bytes) / sizeof(Bits)));
  guide.findings = execution.scratch<typename Guide<Bits>::Findings>(1);
  guide.zone_starts = execution.scratch<std::uint32_t>(kZones + 1);
  guide.cell_starts = execution.scratch<std::uint32_t>(is_keyed ? 0 : cells + 1);
  guide.keyed_cells = execution.scratch<KeyedCell<KeyOf<Bits>>>(is_keyed ? cells + 1 : 0);
  guide.tile_ends = execution.scratch<std::uint32_t>(2 * guide.tiles);

  // One of the two ways will end at once, so neither gets more blocks than it needs.
  const std::int64_t wave = execution.device().multiprocessors * 8;
  const std::size_t stretch_bytes = sizeof(KeyOf<Bits>) * guide.max_stretch;
  execution.launch({kZoneBlocks + 1 + ceil_div<std::int64_t>(2 * guide.tiles, kThreads), kThreads,
                    simt::kWarpSize * sizeof(unsigned)},
                   SurveyKernel<Bits>{guide});
  // A run pays while the device stays full, and its cells share a few sectors of the table.
  const auto run_length = static_cast<unsigned>(clamp_to<std::int64_t>(
      min_of(2 * cells / (wave * kThreads), 64 / max_of<std::int64_t>(cell_bytes, 1)), 1, 4));
  const BuildCellsKernel<Bits> build{guide, run_length};
  execution.launch(
      {min_of(ceil_div<std::int64_t>(cells, build.kMaxThreads * run_length), wave), build.kMaxThreads},
      build);
  execution.overlap_next();
  execution.launch({min_of(guide.tiles, 8 * wave), kThreads, stretch_bytes},
                   OrderedKernel<Bits>{guide, 3 * execution.device().multiprocessors});
  const simt::LaunchShape scattered{min_of(kPerThread * guide.tiles, wave), kThreads, kZones * sizeof(Zone)};
  if (is_keyed) {
    execution.launch(scattered, ScatteredKernel<Bits, true>{guide});
  } else if (is_worth_regrouping<Bits>(search, policy, execution.device())) {
    search_regrouped(guide, execution);
  } else {
    execution.launch(scattered, ScatteredKernel<Bits, false>{guide});
  }
}

}  // namespace

Status guided(const Search& search, const SearchPolicy& policy, Execution& execution) {
  if (search.table_count > 1) return unsupported("guided takes one table");
  if (search.table_size > kMaxEntries) return unsupported("guided takes a table of up to 2^31 entries");
  with_unsigned(search.element_bytes, [&]<class Bits>(Bits) { launch<Bits>(search, policy, execution); });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
