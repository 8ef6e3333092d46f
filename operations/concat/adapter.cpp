#include "operations/common/adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

Adapter concat_adapter() {
  const auto translate = [](const plugin::Call& call, auto invoke) {
    const plugin::Tensor whole = call.output(0);
    const auto rank = static_cast<std::int64_t>(whole.rank());
    const std::int64_t axis = call.integer("axis");
    plugin::reject_unless(axis >= -rank && axis < rank, "the axis is out of range");
    const auto along = static_cast<std::size_t>(axis < 0 ? axis + rank : axis);

    std::vector<std::int64_t> sizes;
    std::vector<const void*> parts;
    for (std::size_t i = 0; i < call.input_count(); ++i) {
      const plugin::Tensor part = call.input(i);
      plugin::reject_unless(part.dtype() == whole.dtype(), "the parts differ in dtype");
      plugin::reject_unless(
          part.rank() == whole.rank() && starts_with(part.shape(), whole.shape().first(along)) &&
              std::ranges::equal(part.shape().subspan(along + 1), whole.shape().subspan(along + 1)),
          "the parts' shapes differ off the axis");
      sizes.push_back(part.shape()[along]);
      parts.push_back(part.data());
    }
    invoke({whole.dtype(), whole.shape(), axis, sizes}, {parts, whole.data()});
  };
  return adapt("concat", plan_concat, concat, default_concat_policy(),
               {{"shared_offset_bytes", &PartsPolicy::shared_offset_bytes},
                {"max_single_units", &PartsPolicy::max_single_units}},
               translate, parts_formulas());
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
