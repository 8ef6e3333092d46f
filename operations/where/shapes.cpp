#include "operations/common/shapes.h"

namespace lockstep::benchmarks {
namespace {

/// A mask's data is its density.
void add_densities(std::vector<Workload>& workloads, const SuiteContext& context) {
  for (const char* density : {"0", "0.001", "0.01", "0.1", "0.5", "1"}) {
    workloads.push_back(make_workload(
        "where", "bool", fmt::format("cols={} density={}", largest_bytes(context) / 4, density)));
  }
}

Workload random_where(ShapeDraws& draws) {
  const std::int64_t elements = draws.total();
  const std::int64_t rows = draws.pick({true, false}) ? 1 : draws.size(2, elements / 4);
  const double density = draws.pick({0.001, 0.03, 0.25});
  return make_workload("where", draws.pick({"bool", "bool", "float16", "float32"}),
                       fmt::format("rows={} cols={} density={}", rows, elements / rows, density));
}

}  // namespace

OperationShapes where_shapes() {
  return {.sizes = {{{"where", "bool", "density=0.01", "cols"}, 1},
                    {{"where", "float32", "cols=1000 density=0.5", "rows"}, 4000}},
          .more_sizes = add_densities,
          .random = random_where};
}

}  // namespace lockstep::benchmarks
