// `teams`: several lanes share a query, and search the table where it lies. It wins where the queries are too
// few to fill the device, whatever the table's size. Small tables are copied whole instead.
#include "kernels/searchsorted/search.h"
#include "kernels/searchsorted/small_tables.h"
#include "kernels/searchsorted/team_search.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {
namespace {

/// `Index` holds a position in a table, and the number of a query.
template <class Bits, class Index>
struct TeamsKernel {
  static constexpr unsigned kMaxThreads = TeamSearch<Index>::kMaxThreads;
  TeamSearch<Index> teams;
  Divisor<Index> queries_per_table;
  Search search;
  std::int64_t prefetched;  ///< Entries of the tables, for each block.

  SIMT_DEVICE void run() const {
    simt::mark<"searchsorted.teams_of_lanes">();
    const std::int64_t query = teams.query();
    const Bits value = static_cast<const Bits*>(search.queries)[query];
    if (simt::thread_index() == 0) prefetch_share();
    const auto table =
        static_cast<std::int64_t>(queries_per_table.divide(static_cast<Index>(query)).quotient);
    Index position =
        teams.count(static_cast<const Bits*>(search.tables) + table * search.table_size, [&](Bits entry) {
          // Worked out here, the probe does not hold up the first read of the table.
          const auto key = search.codec.encode_ascending(value);
          return search.codec.uncapped(entry) <= (search.left ? key - 1 : search.codec.highest_like(key));
        });
    // Nothing lies below the lowest key, whose probe has wrapped round.
    if (search.left && search.codec.uncapped(value) == 0) position = 0;
    if (teams.stores()) search.positions.store(query, static_cast<std::int64_t>(position));
  }

  SIMT_DEVICE void prefetch_share() const {
    const std::int64_t first = simt::block_index() * prefetched;
    const std::int64_t count = min_of(prefetched, search.table_count * search.table_size - first);
    if (count > 0)
      simt::prefetch(static_cast<const Bits*>(search.tables) + first,
                     static_cast<std::uint32_t>(count * sizeof(Bits)));
  }
};

template <class Bits, class Tables>
struct SmallTablesKernel {
  using Key = KeyOf<Bits>;
  static constexpr unsigned kMaxThreads = Tables::kThreads;
  Tables tables;
  Search search;

  SIMT_DEVICE void run() const {
    const auto key_of = [&](Bits bits) { return search.codec.encode_ascending(bits); };
    tables.search(
        static_cast<const Bits*>(search.queries), static_cast<const Bits*>(search.tables),
        [&](Bits bits) { return key_of(bits) - (search.left ? 1 : 0); }, key_of,
        [&](unsigned query, Key probe, unsigned count) {
          // Nothing lies below the lowest key, whose probe has wrapped round.
          search.positions.store(query, search.left && probe == kAllOnes<Key> ? 0 : count);
        });
  }
};

/// Where the queries will read much of the tables anyway, fetching all at once spares each step its wait.
std::int64_t prefetched_entries(const Search& search, std::int64_t blocks) {
  constexpr std::int64_t kMostBytesPerQuery = 256;
  constexpr std::int64_t kLeastShare = 256;
  if (search.table_size * search.element_bytes > kMostBytesPerQuery * search.queries_per_table) return 0;
  return round_up(ceil_div(search.table_count * search.table_size, blocks), kLeastShare);
}

}  // namespace

Status teams(const Search& search, Execution& execution) {
  const auto launch_small = [&]<class Tables>(const Tables& tables) {
    with_unsigned(search.element_bytes, [&]<class Bits>(Bits) {
      execution.launch(tables.shape(sizeof(KeyOf<Bits>)), SmallTablesKernel<Bits, Tables>{tables, search});
    });
  };
  if (with_small_tables(search.table_count, search.table_size, search.queries_per_table, execution.device(),
                        launch_small))
    return {};
  const std::int64_t queries = search.table_count * search.queries_per_table;
  return with_position_type(
      max_of(queries, search.table_size) > kMaxNarrowTeamTable, [&]<class Index>(Index) {
        const TeamSearch<Index> teams(queries, search.table_size, execution.device());
        if (teams.blocks() > simt::kMaxGridSize) return unsupported("teams takes under 2^38 queries");
        const Divisor queries_per_table(static_cast<Index>(search.queries_per_table));
        with_unsigned(search.element_bytes, [&]<class Bits>(Bits) {
          execution.launch({teams.blocks(), teams.threads()},
                           TeamsKernel<Bits, Index>{teams, queries_per_table, search,
                                                    prefetched_entries(search, teams.blocks())});
        });
        return Status{};
      });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
