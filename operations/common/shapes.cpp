#include "operations/common/shapes.h"

namespace lockstep::benchmarks {
namespace {

constexpr std::int64_t kOffsetBytes = 8;

/// `variable` with its running widths always in global memory, and always in shared memory where they fit.
void add_parts(const std::string& op, std::vector<Workload>& workloads, const SuiteContext& context) {
  const Sizes counts = counts_across_thresholds(kOffsetBytes, context);
  for (const std::int64_t rows : context.emulated() ? Sizes{1} : Sizes{4, 128}) {
    const std::string words =
        fmt::format("rows={} min_width=1 max_width={}", rows, context.emulated() ? 2 : 16);
    if (!context.emulated()) Line{op, "float32", words, "parts"}.add_to(workloads, counts);
    for (const std::int64_t bytes : {std::int64_t{0}, context.device.max_shared_bytes + 1}) {
      Line{op, "float32", fmt::format("{} policy.shared_offset_bytes={}", words, bytes), "parts", "variable"}
          .add_to(workloads, counts);
    }
  }
}

Workload random_parts(const std::string& op, ShapeDraws& draws) {
  const std::int64_t elements = draws.total();
  const std::int64_t parts = draws.size(2, std::min<std::int64_t>(elements / 4, 4096));
  const std::int64_t widest = draws.size(1, std::min<std::int64_t>(elements / parts, 1 << 14));
  const std::int64_t narrowest = draws.pick({true, false}) ? widest : draws.size(1, widest);
  return make_workload(op, draws.any_dtype(),
                       fmt::format("rows={} parts={} min_width={} max_width={}", elements / parts / widest,
                                   parts, narrowest, widest));
}

}  // namespace

OperationShapes shapes_of_parts(const std::string& op) {
  return {.sizes = {{{op, "float32", "rows=1 parts=2", "min_width"}, 8},
                    {{op, "float16", "parts=32 min_width=1 max_width=15", "rows"}, 512, 1, true}},
          .shared_memory = std::bind_front(add_parts, op),
          .random = std::bind_front(random_parts, op),
          .random_share = 2};
}

RandomSlices::RandomSlices(ShapeDraws& draws, std::int64_t most_parts) {
  const std::int64_t elements = draws.total();
  width = draws.pick({true, false, false}) ? 1 : draws.size(2, std::min<std::int64_t>(elements, 2048));
  parts = draws.size(1, most_parts);
  rows = std::min(elements / width, draws.max_elements() / 8);
}

}  // namespace lockstep::benchmarks
