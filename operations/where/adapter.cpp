#include "operations/common/adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

Adapter where_adapter() {
  const auto translate = [](const plugin::Call& call, auto invoke) {
    const plugin::Tensor mask = call.input(0);
    invoke({mask.dtype(), mask.shape(), call.integer("capacity")},
           {mask.data(), call.output(0).data<std::int64_t>(), call.output(1).data<std::int64_t>()});
  };
  return adapt("where", plan_where, where, default_where_policy(),
               {{"max_narrow_count", &WherePolicy::max_narrow_count}}, translate);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
