#include "operations/common/shapes.h"

namespace lockstep::benchmarks {
namespace {

void add_dynamic_partition_crossings(std::vector<Workload>& workloads, const SuiteContext& context) {
  const std::int64_t max_elements = crossover_elements(context);
  for (const std::int64_t width : {1, 16}) {
    const std::int64_t rows = max_elements / 16;
    Line{"dynamic_partition", "float32", fmt::format("rows={} width={}", rows, width), "parts"}.add_to(
        workloads, geometric(1, 4096, 4));
    Line{"dynamic_partition", "float32", fmt::format("width={} parts=200", width), "rows"}.add_to(
        workloads, geometric(4, rows, 8));
  }
}

Workload random_dynamic_partition(ShapeDraws& draws) {
  const RandomSlices slices(draws, 4096);
  return make_workload("dynamic_partition", draws.any_dtype(), slices.words());
}

}  // namespace

OperationShapes dynamic_partition_shapes() {
  return {.sizes = {{{"dynamic_partition", "int64", "width=1 parts=16", "rows"}, 12},
                    {{"dynamic_partition", "float32", "width=33 parts=16", "rows"}, 136, 1, true}},
          .crossover = add_dynamic_partition_crossings,
          .random = random_dynamic_partition};
}

}  // namespace lockstep::benchmarks
