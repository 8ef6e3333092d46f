#include "operations/common/selection_adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

Adapter segmented_topk_adapter() {
  const auto translate = [](const plugin::Call& call, auto invoke) {
    const plugin::Tensor data = call.input(0);
    const plugin::Tensor offsets = call.input(1);
    const bool is_csr = offsets.rank() == 1 && offsets.size() >= 1;
    plugin::reject_unless(
        offsets.dtype() == DType::Int64 && (is_csr || (offsets.rank() == 2 && offsets.cols() == 2)),
        "the offsets must be int64 of shape [segments + 1] or [segments, 2]");
    const auto* begins = offsets.data<const std::int64_t>();
    const bool is_padded = !is_csr && data.rank() == 2 && data.rows() == offsets.rows();
    invoke({.dtype = data.dtype(),
            .size = data.size(),
            .segments = is_csr ? offsets.size() - 1 : offsets.rows(),
            .k = call.integer("k"),
            .largest = call.flag("largest"),
            .sorted = call.flag("sorted"),
            .index_dtype = call.dtype("index_dtype"),
            .longest = is_padded ? data.cols() : data.size()},
           {data.data(), begins, begins == nullptr ? nullptr : begins + 1, wanted_values(call),
            call.output(1).data(), call.device_status(), is_csr ? 1 : 2});
  };
  return declaring(
      R"("values":[0,1])",
      adapt("segmented_topk", plan_segmented_topk, segmented_topk, default_segmented_topk_policy(),
            with_selection_knobs<SegmentedTopkPolicy>(
                {{"min_split_length", &SegmentedTopkPolicy::min_split_length}}),
            translate, {{"mean_length", "size / (segments > 0 ? segments : 1)"}}));
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
