#include "operations/common/shapes.h"

namespace lockstep::benchmarks {
namespace {

void add_searchsorted_tables(std::vector<Workload>& workloads, const SuiteContext& context) {
  for (const std::int64_t queries : query_counts(context)) {
    const std::string words = fmt::format("queries={}", queries);
    Line{"searchsorted", "float32", words, "table"}.add_to(workloads, counts_across_thresholds(4, context));
    if (queries == 1 << 23)
      Line{"searchsorted", "int64", words, "table"}.add_to(workloads, counts_across_thresholds(8, context));
  }
}

Workload random_searchsorted(ShapeDraws& draws) {
  const std::int64_t elements = draws.total();
  const std::int64_t tables = draws.pick({true, false}) ? 1 : draws.size(2, elements / 4);
  const std::int64_t table = draws.size(1, draws.max_elements() / 4 / tables + 1);
  return make_workload("searchsorted", draws.ordered_dtype(),
                       fmt::format("rows={} table={} queries={}", tables, table, elements / tables));
}

}  // namespace

OperationShapes searchsorted_shapes() {
  return {.sizes = {{{"searchsorted", "float32", "table=1024", "queries"}, 4, 1, true},
                    {{"searchsorted", "int64", "queries=4096", "table"}, 8},
                    {{"searchsorted", "float32", "table=64 queries=128", "rows"}, 768}},
          .shared_memory = add_searchsorted_tables,
          .random = random_searchsorted,
          .random_share = 3};
}

}  // namespace lockstep::benchmarks
