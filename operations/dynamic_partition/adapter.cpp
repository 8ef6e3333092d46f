#include "operations/common/adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

Adapter dynamic_partition_adapter() {
  const auto translate = [](const plugin::Call& call, auto invoke) {
    const plugin::Tensor data = call.input(0);
    const plugin::Tensor ids = call.input(1);
    plugin::reject_unless(starts_with(data.shape(), ids.shape()),
                          "the data's shape must start with that of the ids");
    invoke({data.dtype(), ids.size(), plugin::Tensor::product(data.shape().subspan(ids.rank())),
            call.integer("num_partitions"), ids.dtype()},
           {data.data(), ids.data(), call.output(0).data(), call.output(1).data<std::int64_t>(),
            call.device_status()});
  };
  return adapt("dynamic_partition", plan_dynamic_partition, dynamic_partition,
               default_dynamic_partition_policy(),
               {{"max_narrow_count", &DynamicPartitionPolicy::max_narrow_count}}, translate);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
