#include "operations/common/shapes.h"

namespace lockstep::benchmarks {
namespace {

void add_bucketize_tables(std::vector<Workload>& workloads, const SuiteContext& context) {
  for (const std::int64_t count : query_counts(context)) {
    Line{"bucketize", "float32", fmt::format("count={}", count), "boundaries"}.add_to(
        workloads, counts_across_thresholds(4, context));
  }
}

Workload random_bucketize(ShapeDraws& draws) {
  const std::int64_t count = draws.total();
  const std::int64_t boundaries = draws.size(1, draws.max_elements() / 64);
  return make_workload("bucketize", draws.ordered_dtype(),
                       fmt::format("count={} boundaries={}", count, boundaries));
}

}  // namespace

OperationShapes bucketize_shapes() {
  return {.sizes = {{{"bucketize", "float32", "boundaries=255", "count"}, 4, 1, true}},
          .shared_memory = add_bucketize_tables,
          .random = random_bucketize,
          .random_share = 2};
}

}  // namespace lockstep::benchmarks
