#include "operations/common/adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

Adapter topk_adapter() {
  return adapt("topk", plan_topk, topk, default_topk_policy(),
               with_selection_knobs<TopkPolicy>({{"heap_shared_bytes", &TopkPolicy::heap_shared_bytes}}),
               [](const plugin::Call& call, auto invoke) {
                 const plugin::Tensor data = call.input(0);
                 plugin::reject_unless(data.rank() > 0, "the data has no axis");
                 invoke({.dtype = data.dtype(),
                         .rows = data.rows(),
                         .cols = data.cols(),
                         .k = call.integer("k"),
                         .largest = call.flag("largest"),
                         .sorted = call.flag("sorted"),
                         .index_dtype = call.dtype("index_dtype"),
                         .row_stride = data.row_stride()},
                        {data.data(), call.output(0).data(), call.output(1).data()});
               },
               {{"cols_per_k", "cols / (k > 0 ? k : 1)"},
                {"elements", "rows * cols"},
                {"winners", "rows * k"},
                {"row_bytes", "cols * element_bytes"},
                {"row_bytes_per_k", "cols * element_bytes / (k > 0 ? k : 1)"},
                {"losers", "cols - k"}});
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
