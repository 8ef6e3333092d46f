// The suite `crossover`: the coarse lines from which a sweep homes in on where a sort and a custom kernel, or
// the two fastest kernels, change places.
#include <fmt/core.h>

#include "benchmarks/sweep/line.h"
#include "benchmarks/sweep/suites.h"

namespace lockstep::benchmarks {
namespace {

void add_topk(std::vector<Workload>& workloads, std::int64_t max_elements, bool emulated) {
  const std::vector<std::string> dtypes = emulated ? std::vector<std::string>{"float32"}
                                                   : std::vector<std::string>{"float32", "bfloat16", "int64"};
  const Sizes row_counts = emulated ? Sizes{2} : Sizes{1, 64, 4096};
  for (const std::string& dtype : dtypes) {
    // Other dtypes get every other length, which keeps the suite within its time.
    const Sizes lengths = geometric(64, 1 << 20, dtype == "float32" ? 4 : 16);
    for (const std::int64_t rows : row_counts) {
      for (const std::int64_t cols : lengths) {
        if (rows * cols > max_elements) break;
        Line{"topk", dtype, fmt::format("rows={} cols={}", rows, cols), "k"}.add_to(
            workloads, geometric(1, 16384, 4), 1, cols);
      }
    }
  }
  // The classic rule has a threshold on the length too.
  for (const std::int64_t rows : row_counts) {
    for (const std::int64_t k : {10, 50}) {
      Line{"topk", "float32", fmt::format("rows={} k={}", rows, k), "cols"}.add_to(
          workloads, geometric(50, 1 << 18, 4), k, max_elements / rows);
    }
  }
}

}  // namespace

std::vector<Workload> crossover_suite(const SuiteContext& context) {
  const std::int64_t max_elements = context.emulated() ? 2048 : std::int64_t{1} << 24;
  std::vector<Workload> workloads;
  add_topk(workloads, max_elements, context.emulated());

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
  for (const std::int64_t width : {1, 16}) {
    const std::int64_t rows = max_elements / 16;
    Line{"dynamic_partition", "float32", fmt::format("rows={} width={}", rows, width), "parts"}.add_to(
        workloads, geometric(1, 4096, 4));
    Line{"dynamic_partition", "float32", fmt::format("width={} parts=200", width), "rows"}.add_to(
        workloads, geometric(4, rows, 8));
  }
  return workloads;
}

}  // namespace lockstep::benchmarks
