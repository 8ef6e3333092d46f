#include "operations/common/adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

Adapter dynamic_stitch_adapter() {
  const auto translate = [](const plugin::Call& call, auto invoke) {
    const plugin::Tensor output = call.output(0);
    const auto slice_shape = output.shape().subspan(1);
    std::vector<std::int64_t> counts;
    std::vector<StitchInput> inputs;
    for (std::size_t i = 0; i < call.input_count() / 2; ++i) {
      const plugin::Tensor indices = call.input(i);
      const plugin::Tensor data = call.input(call.input_count() / 2 + i);
      plugin::reject_unless(is_index(indices.dtype()), "indices must be int32 or int64");
      plugin::reject_unless(data.dtype() == output.dtype(), "the data differ in dtype");
      plugin::reject_unless(starts_with(data.shape(), indices.shape()) &&
                                std::ranges::equal(data.shape().subspan(indices.rank()), slice_shape),
                            "each data tensor must have the shape of its indices, and then that of a slice");
      counts.push_back(indices.size());
      inputs.push_back({indices.data(), data.data(), indices.dtype()});
    }
    // A caller that asks for the highest index has only guessed the rows, in the shape of its output.
    const bool is_guess = call.output_count() > 1;
    invoke({output.dtype(), is_guess ? output.shape()[0] : call.integer("rows"),
            plugin::Tensor::product(slice_shape), counts, call.flag("unique")},
           {inputs, output.data(), call.device_status(),
            is_guess ? call.output(1).data<std::int64_t>() : nullptr});
  };
  return adapt("dynamic_stitch", plan_dynamic_stitch, dynamic_stitch, default_dynamic_stitch_policy(),
               {{"max_narrow_count", &DynamicStitchPolicy::max_narrow_count},
                {"min_windowed_rows", &DynamicStitchPolicy::min_windowed_rows}},
               translate, {{"whole_sectors", "slice_bytes % 32 == 0"}});
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
