#include "operations/common/adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

Adapter bucketize_adapter() {
  const auto translate = [](const plugin::Call& call, auto invoke) {
    const plugin::Tensor data = call.input(0);
    const plugin::Tensor boundaries = call.input(1);
    invoke({data.dtype(), data.size(), boundaries.size()},
           {data.data(), boundaries.data<const float>(), call.output(0).data<std::int32_t>(),
            call.device_status()});
  };
  return adapt("bucketize", plan_bucketize, bucketize, default_bucketize_policy(), search_knobs(), translate,
               search_formulas());
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
