// `teams`: several lanes share a query, and search the table where it lies. It wins where the queries are too
// few to fill the device, whatever the table's size.
#include "kernels/searchsorted/search.h"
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

  SIMT_DEVICE void run() const {
    const std::int64_t query = teams.query();
    const Bits value = static_cast<const Bits*>(search.queries)[query];
    const auto table =
        static_cast<std::int64_t>(queries_per_table.divide(static_cast<Index>(query)).quotient);
    const Index position =
        teams.count(static_cast<const Bits*>(search.tables) + table * search.table_size, [&](Bits entry) {
          const auto key = search.codec.encode(entry);
          const auto wanted = search.codec.encode(value);
          return (key < wanted) | (!search.left & (key == wanted));
        });
    if (teams.stores()) search.positions.store(query, static_cast<std::int64_t>(position));
  }
};

}  // namespace

Status teams(const Search& search, Execution& execution) {
  const std::int64_t queries = search.table_count * search.queries_per_table;
  return with_position_type(max_of(queries, search.table_size) > kMaxNarrowTeamTable,
                            [&]<class Index>(Index) {
                              const TeamSearch<Index> teams(queries, search.table_size, execution.device());
                              if (teams.blocks() > simt::kMaxGridSize)
                                return unsupported("teams takes under 2^38 queries");
                              const Divisor queries_per_table(static_cast<Index>(search.queries_per_table));
                              with_unsigned(search.element_bytes, [&]<class Bits>(Bits) {
                                execution.launch({teams.blocks(), teams.threads()},
                                                 TeamsKernel<Bits, Index>{teams, queries_per_table, search});
                              });
                              return Status{};
                            });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
