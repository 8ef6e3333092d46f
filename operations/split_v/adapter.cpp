#include "operations/common/adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

Adapter split_v_adapter() {
  const auto translate = [](const plugin::Call& call, auto invoke) {
    const plugin::Tensor whole = call.input(0);
    std::vector<void*> parts(call.output_count());
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = call.output(i).data();
    invoke({whole.dtype(), whole.shape(), call.integer("axis"), call.list("size_splits")},
           {whole.data(), parts});
  };
  return adapt("split_v", plan_split_v, split_v, default_split_v_policy(),
               {{"shared_offset_bytes", &PartsPolicy::shared_offset_bytes},
                {"max_single_units", &PartsPolicy::max_single_units}},
               translate, parts_formulas());
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
