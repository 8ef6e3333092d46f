#include "operations/common/shapes.h"

namespace lockstep::benchmarks {
namespace {

void add_segmented_topk_crossings(std::vector<Workload>& workloads, const SuiteContext& context) {
  const std::int64_t max_elements = crossover_elements(context);
  for (const std::int64_t segments : context.emulated() ? Sizes{4} : Sizes{4, 1024}) {
    for (const std::int64_t longest : {256, 16384}) {
      if (segments * longest > max_elements) break;
      Line{"segmented_topk", "float32", fmt::format("segments={} layout=ramp longest={}", segments, longest),
           "k"}
          .add_to(workloads, geometric(1, longest, 4));
    }
    Line{"segmented_topk", "float32", fmt::format("segments={} k=16", segments), "longest"}.add_to(
        workloads, geometric(4, 1 << 20, 8), 1, max_elements / segments);
  }
}

Workload random_segmented_topk(ShapeDraws& draws) {
  const std::int64_t elements = draws.total();
  const std::int64_t longest = draws.size(4, std::min<std::int64_t>(elements, 1 << 20));
  const std::int64_t k = draws.size(1, std::min<std::int64_t>(longest, 4096));
  const std::int64_t segments = std::clamp<std::int64_t>(elements / longest, 1, 1 << 17);
  std::string layout = draws.pick({"equal", "ramp", "zipf", "padded"});
  if (layout == "padded") layout += fmt::format(" shortest={}", draws.size(1, longest));
  const bool sorted = draws.pick({true, false});
  return make_workload(
      "segmented_topk", draws.ordered_dtype(),
      fmt::format("segments={} layout={} longest={} k={} sorted={:d}", segments, layout, longest, k, sorted));
}

}  // namespace

OperationShapes segmented_topk_shapes() {
  return {.sizes = {{{"segmented_topk", "float32", "segments=64 layout=ramp k=16", "longest"}, 128, 1, true},
                    {{"segmented_topk", "float32", "longest=100 k=8", "segments"}, 400}},
          .crossover = add_segmented_topk_crossings,
          .random = random_segmented_topk};
}

}  // namespace lockstep::benchmarks
