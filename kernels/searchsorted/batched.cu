// `batched`: a block copies one or several tables into shared memory, and searches them without branches. It
// wins where the queries are too few to pay for a cell map, as with many small tables in sampling along rays.
#include "kernels/common/divisor.h"
#include "kernels/searchsorted/query_tile.h"
#include "kernels/searchsorted/shared_keys.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {
namespace {

/// Short tables are quick to copy, so a block takes one tile of queries, and every table that they belong to.
template <class Bits>
struct ShortTablesKernel {
  using Key = KeyOf<Bits>;
  static constexpr unsigned kMaxThreads = 128;
  static constexpr unsigned kPerThread = 8;
  static constexpr unsigned kMinBlocks = sizeof(Key) == 4 ? 10 : 8;
  static constexpr std::size_t kMaxTableBytes = 4096;
  using Tile = QueryTile<Bits, kMaxThreads, kPerThread>;

  Search search;
  /// A tile is either several whole tables' queries, or one of the parts of a table's.
  unsigned tables_per_tile;
  Divisor<std::uint64_t> parts;
  Divisor<std::uint32_t> queries_per_part;
  std::int64_t tiles;

  SIMT_DEVICE void run() const {
    for (std::int64_t index = simt::block_index(); index < tiles; index += simt::grid_size()) {
      const auto [group, part] = parts.divide(static_cast<std::uint64_t>(index));
      const auto first_table = static_cast<std::int64_t>(group * tables_per_tile);
      const auto tables =
          static_cast<unsigned>(min_of<std::int64_t>(tables_per_tile, search.table_count - first_table));
      const Tile tile(search,
                      first_table * search.queries_per_table + static_cast<std::int64_t>(part * Tile::kSize),
                      (first_table + tables) * search.queries_per_table);
      const auto size = static_cast<unsigned>(search.size());
      stage_keys<Bits, kMaxThreads>(search, first_table * search.table_size, tables * size);
      simt::sync_block();

      tile.answer(search, [&](const auto& probes, auto& counts) {
        unsigned starts[kPerThread];
        SIMT_UNROLL
        for (unsigned i = 0; i < kPerThread; ++i)
          starts[i] = min_of(queries_per_part.divide(Tile::place(i)).quotient, tables - 1) * size;
        count_staged<kMaxTableBytes / sizeof(Key)>(starts, size, probes, counts);
      });
      simt::sync_block();
    }
  }
};

/// A block copies one table, and stays for several tiles of its queries.
template <class Bits, unsigned Threads, unsigned PerThread>
struct LongTableKernel {
  using Tile = QueryTile<Bits, Threads, PerThread>;
  static constexpr unsigned kMaxThreads = Threads;
  /// The grid is sized by it. Were there room for more, blocks could crowd on some multiprocessors.
  static constexpr unsigned kMinBlocks = (sizeof(KeyOf<Bits>) * PerThread <= 16 ? 2048 : 1536) / Threads;

  Search search;
  Divisor<std::uint64_t> parts;
  std::int64_t tasks;

  SIMT_DEVICE void run() const {
    const auto size = static_cast<unsigned>(search.size());
    for (std::int64_t task = simt::block_index(); task < tasks; task += simt::grid_size()) {
      const auto [quotient, part] = parts.divide(static_cast<std::uint64_t>(task));
      const auto table = static_cast<std::int64_t>(quotient);
      const std::int64_t end = (table + 1) * search.queries_per_table;
      std::int64_t first = table * search.queries_per_table + static_cast<std::int64_t>(part * Tile::kSize);
      Tile tile(search, first, end);
      stage_keys<Bits, Threads>(search, table * search.table_size, size);
      simt::sync_block();

      while (tile.has(0)) {
        tile.answer(search, [&](const auto& probes, auto& counts) {
          const unsigned starts[PerThread] = {};
          count_staged<kMaxStagedKeys>(starts, size, probes, counts);
        });
        first += static_cast<std::int64_t>(parts.value() * Tile::kSize);
        tile = Tile(search, first, end);
      }
      simt::sync_block();
    }
  }
};

template <class Bits>
void launch_for_short_tables(const Search& search, Execution& execution) {
  using Kernel = ShortTablesKernel<Bits>;
  constexpr std::int64_t kTile = Kernel::Tile::kSize;
  constexpr unsigned kMaxKeysPerTile = 4096;
  const auto size = static_cast<unsigned>(max_of<std::int64_t>(search.table_size, 1));
  const auto tables_per_tile = static_cast<unsigned>(
      clamp_to<std::int64_t>(kTile / search.queries_per_table, 1, kMaxKeysPerTile / size));
  const std::int64_t parts = ceil_div(search.queries_per_table, kTile);
  const std::int64_t tiles = ceil_div<std::int64_t>(search.table_count, tables_per_tile) * parts;
  // A block stays for a few tiles, to spread the cost of its start, while that leaves many waves.
  const std::int64_t wave = execution.device().multiprocessors * Kernel::kMinBlocks;
  const std::int64_t blocks = ceil_div(tiles, clamp_to<std::int64_t>(tiles / (4 * wave), 1, 4));
  execution.launch(
      {min_of(blocks, simt::kMaxGridSize), Kernel::kMaxThreads, sizeof(KeyOf<Bits>) * tables_per_tile * size},
      Kernel{search, tables_per_tile, Divisor(static_cast<std::uint64_t>(parts)),
             Divisor(static_cast<std::uint32_t>(min_of(search.queries_per_table, kTile))), tiles});
}

template <class Kernel>
void launch_for_long_tables(const Search& search, std::size_t table_bytes, Execution& execution) {
  constexpr std::int64_t kTile = Kernel::Tile::kSize;
  constexpr std::int64_t kQueriesPerEntry = 8;
  const simt::Device& device = execution.device();
  // A block takes enough queries to pay for its copy, unless the device would then be idle.
  const std::int64_t tiles_per_block = ceil_div(kQueriesPerEntry * search.table_size, kTile);
  const std::int64_t parts = max_of(
      ceil_div(search.queries_per_table, kTile) / tiles_per_block,
      blocks_per_table(search, kTile, resident_blocks(table_bytes, Kernel::kMinBlocks, device), device));
  const std::int64_t tasks = search.table_count * parts;
  execution.launch({min_of(tasks, simt::kMaxGridSize), Kernel::kMaxThreads, table_bytes},
                   Kernel{search, Divisor(static_cast<std::uint64_t>(parts)), tasks});
}

}  // namespace

Status batched(const Search& search, Execution& execution) {
  const simt::Device& device = execution.device();
  return with_unsigned(search.element_bytes, [&]<class Bits>(Bits) {
    const std::size_t bytes = static_cast<std::size_t>(search.table_size) * sizeof(KeyOf<Bits>);
    if (bytes > device.max_shared_bytes || search.table_size > kMaxStagedKeys)
      return unsupported("batched needs the table to fit in shared memory");
    // Small blocks hide each other's copying, where several fit on a multiprocessor and the tables fill them.
    const bool fills_small_blocks =
        bytes <= device.max_shared_bytes / 6 && search.table_count > device.multiprocessors;
    if (bytes <= ShortTablesKernel<Bits>::kMaxTableBytes) {
      launch_for_short_tables<Bits>(search, execution);
    } else if (fills_small_blocks) {
      launch_for_long_tables<LongTableKernel<Bits, 256, 4>>(search, bytes, execution);
    } else {
      launch_for_long_tables<LongTableKernel<Bits, 1024, 2>>(search, bytes, execution);
    }
    return Status{};
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
