#include "operations/common/selection_adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

Adapter topk_adapter() {
  const auto translate = [](const plugin::Call& call, auto invoke) {
    const plugin::Tensor data = call.input(0);
    plugin::reject_unless(data.rank() > 0, "the data has no axis");
    const auto per_row = [&](std::size_t input) -> const std::int32_t* {
      if (input >= call.input_count()) return nullptr;
      const plugin::Tensor limits = call.input(input);
      plugin::reject_unless(
          limits.dtype() == DType::Int32 && (limits.size() == 0 || limits.size() == data.rows()),
          "lengths and ks must be int32, with an element a row or with none");
      return limits.size() == 0 ? nullptr : limits.data<const std::int32_t>();
    };
    invoke({.dtype = data.dtype(),
            .rows = data.rows(),
            .cols = data.cols(),
            .k = call.integer("k"),
            .largest = call.flag("largest"),
            .sorted = call.flag("sorted"),
            .index_dtype = call.dtype("index_dtype"),
            .row_stride = data.row_stride(),
            .ragged = call.input_count() > 1},
           {data.data(), wanted_values(call), call.output(1).data(), per_row(1), per_row(2)});
  };
  return declaring(
      R"("values":[0,1],"ragged":[0,1])",
      adapt("topk", plan_topk, topk, default_topk_policy(),
            with_selection_knobs<TopkPolicy>({{"heap_shared_bytes", &TopkPolicy::heap_shared_bytes}}),
            translate,
            {{"cols_per_k", "cols / (k > 0 ? k : 1)"},
             {"elements", "rows * cols"},
             {"winners", "rows * k"},
             {"row_bytes", "cols * element_bytes"},
             {"row_bytes_per_k", "cols * element_bytes / (k > 0 ? k : 1)"},
             {"losers", "cols - k"}}));
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
