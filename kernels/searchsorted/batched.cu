// `batched`: a block takes a tile of consecutive queries, copies the tables that they belong to into shared
// memory, and searches them without branches. It wins on many small tables, as in sampling along rays.
#include "kernels/common/divisor.h"
#include "kernels/searchsorted/query_tile.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {
namespace {

constexpr unsigned kThreads = 128;
constexpr unsigned kPerThread = 8;

template <class Bits>
struct BatchedKernel {
  using Key = KeyOf<Bits>;
  using Tile = QueryTile<Bits, kThreads, kPerThread>;
  static constexpr unsigned kMaxThreads = kThreads;

  Search search;
  unsigned padded_bits;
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
      stage_tables(first_table, tables, size);
      simt::sync_block();

      tile.answer(search, [&](const auto& probes, auto& counts) {
        const Key* starts[kPerThread];
        const Key* positions[kPerThread];
        SIMT_UNROLL
        for (unsigned i = 0; i < kPerThread; ++i) {
          const unsigned table = min_of(queries_per_part.divide(Tile::place(i)).quotient, tables - 1);
          positions[i] = starts[i] = simt::shared_memory<Key>() + (table << padded_bits);
        }
        search_padded(positions, probes, 1U << padded_bits);
        SIMT_UNROLL
        for (unsigned i = 0; i < kPerThread; ++i)
          counts[i] = min_of(static_cast<unsigned>(positions[i] - starts[i]), size);
      });
      simt::sync_block();
    }
  }

  SIMT_DEVICE void stage_tables(std::int64_t first_table, unsigned tables, unsigned size) const {
    constexpr unsigned kLoads = 4;
    const Bits* source = static_cast<const Bits*>(search.tables) + first_table * search.table_size;
    const unsigned places = tables << padded_bits;
    const unsigned mask = (1U << padded_bits) - 1;
    for (unsigned first = simt::thread_index(); first < places; first += kLoads * kThreads) {
      Bits loaded[kLoads] = {};
      SIMT_UNROLL
      for (unsigned i = 0; i < kLoads; ++i) {
        const unsigned place = first + i * kThreads;
        if (place < places && (place & mask) < size)
          loaded[i] = source[(place >> padded_bits) * size + (place & mask)];
      }
      SIMT_UNROLL
      for (unsigned i = 0; i < kLoads; ++i) {
        const unsigned place = first + i * kThreads;
        if (place < places)
          simt::shared_memory<Key>()[place] =
              (place & mask) < size ? search.codec.encode(loaded[i]) : kAllOnes<Key>;
      }
    }
  }
};

}  // namespace

Status batched(const Search& search, Execution& execution) {
  if (search.table_size > kMaxPaddedSize) return unsupported("batched takes tables of up to 4096 entries");
  constexpr std::int64_t kTile = std::int64_t{kThreads} * kPerThread;
  const unsigned padded = power_of_two_within(search.table_size, 1, kMaxPaddedSize);
  const auto tables_per_tile = static_cast<unsigned>(
      clamp_to<std::int64_t>(kTile / search.queries_per_table, 1, kMaxPaddedSize / padded));
  const std::int64_t parts = ceil_div(search.queries_per_table, kTile);
  const std::int64_t tiles = ceil_div<std::int64_t>(search.table_count, tables_per_tile) * parts;
  with_unsigned(search.element_bytes, [&]<class Bits>(Bits) {
    execution.launch(
        {min_of(tiles, simt::kMaxGridSize), kThreads, sizeof(KeyOf<Bits>) * tables_per_tile * padded},
        BatchedKernel<Bits>{search, static_cast<unsigned>(std::countr_zero(padded)), tables_per_tile,
                            Divisor(static_cast<std::uint64_t>(parts)),
                            Divisor(static_cast<std::uint32_t>(min_of(search.queries_per_table, kTile))),
                            tiles});
  });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
