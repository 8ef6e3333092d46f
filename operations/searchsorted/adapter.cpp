#include "operations/common/adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

Adapter searchsorted_adapter() {
  const auto translate = [](const plugin::Call& call, auto invoke) {
    const plugin::Tensor table = call.input(0);
    const plugin::Tensor queries = call.input(1);
    plugin::reject_unless(table.dtype() == queries.dtype(), "the table and the queries differ in dtype");
    plugin::reject_unless(
        table.rank() == 1 || (table.rank() > 1 && table.rank() == queries.rank() &&
                              starts_with(queries.shape(), table.shape().first(table.rank() - 1))),
        "the table must be of rank 1 or have the queries' leading shape");
    invoke({.dtype = table.dtype(),
            .tables = table.rows(),
            .table_size = table.cols(),
            .queries_per_table = table.rank() == 1 ? queries.size() : queries.cols(),
            .side = static_cast<Side>(call.integer("side")),
            .index_dtype = call.dtype("index_dtype")},
           {table.data(), queries.data(), call.output(0).data()});
  };
  return adapt("searchsorted", plan_searchsorted, searchsorted, default_searchsorted_policy(), search_knobs(),
               translate, search_formulas());
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
