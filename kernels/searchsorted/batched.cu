// `batched`: a block takes a tile of consecutive queries, copies the tables that they belong to into shared
// memory, and searches them without branches. It wins on many small tables, as in sampling along rays.
#include "kernels/common/divisor.h"
#include "kernels/searchsorted/query_tile.h"
#include "kernels/searchsorted/shared_keys.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {
namespace {

constexpr unsigned kThreads = 128;
constexpr unsigned kPerThread = 8;

template <class Bits>
struct BatchedKernel {
  using Key = KeyOf<Bits>;
  using Tile = QueryTile<Bits, kThreads, kPerThread>;
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = sizeof(Key) == 4 ? 10 : 8;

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
      stage_keys<Bits, kThreads>(search, first_table * search.table_size, tables * size);
      simt::sync_block();

      tile.answer(search, [&](const auto& probes, auto& counts) {
        unsigned starts[kPerThread];
        SIMT_UNROLL
        for (unsigned i = 0; i < kPerThread; ++i)
          starts[i] = min_of(queries_per_part.divide(Tile::place(i)).quotient, tables - 1) * size;
        count_staged(starts, size, probes, counts);
      });
      simt::sync_block();
    }
  }
};

}  // namespace

Status batched(const Search& search, Execution& execution) {
  if (search.table_size > kMaxSharedKeys) return unsupported("batched takes tables of up to 4096 entries");
  constexpr std::int64_t kTile = std::int64_t{kThreads} * kPerThread;
  const auto size = static_cast<unsigned>(max_of<std::int64_t>(search.table_size, 1));
  const auto tables_per_tile = static_cast<unsigned>(
      clamp_to<std::int64_t>(kTile / search.queries_per_table, 1, kMaxSharedKeys / size));
  const std::int64_t parts = ceil_div(search.queries_per_table, kTile);
  const std::int64_t tiles = ceil_div<std::int64_t>(search.table_count, tables_per_tile) * parts;
  with_unsigned(search.element_bytes, [&]<class Bits>(Bits) {
    execution.launch(
        {min_of(tiles, simt::kMaxGridSize), kThreads, sizeof(KeyOf<Bits>) * tables_per_tile * size},
        BatchedKernel<Bits>{search, tables_per_tile, Divisor(static_cast<std::uint64_t>(parts)),
                            Divisor(static_cast<std::uint32_t>(min_of(search.queries_per_table, kTile))),
                            tiles});
  });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
