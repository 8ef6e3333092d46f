#include "operations/common/shapes.h"

namespace lockstep::benchmarks {
namespace {

/// The least that a heap needs is two heaps of a 4-byte key and an index.
constexpr std::int64_t kHeapBytesPerK = 16;

/// `heap` with each allowance of shared memory, against the algorithms that keep no heap.
void add_heaps(std::vector<Workload>& workloads, const SuiteContext& context) {
  Sizes ks = counts_across_thresholds(kHeapBytesPerK, context);
  ks.insert(ks.begin(), {1, 2});
  const std::int64_t cols = 16384;
  for (const std::int64_t rows : context.emulated() ? Sizes{1} : Sizes{16, 512}) {
    const std::string words = fmt::format("rows={} cols={}", rows, cols);
    if (!context.emulated()) Line{"topk", "float32", words, "k"}.add_to(workloads, ks, 1, cols);
    for (const std::int64_t bytes : {kClassicBytes, kBytesWithoutOptIn, context.device.max_shared_bytes}) {
      Line{"topk", "float32", fmt::format("{} policy.heap_shared_bytes={}", words, bytes), "k", "heap"}
          .add_to(workloads, ks, 1, std::min(cols, bytes / kHeapBytesPerK + 1));
    }
  }
}

void add_topk_crossings(std::vector<Workload>& workloads, const SuiteContext& context) {
  const std::int64_t max_elements = crossover_elements(context);
  const bool emulated = context.emulated();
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

Workload random_topk(ShapeDraws& draws) {
  const std::int64_t elements = draws.total();
  const std::int64_t cols = draws.size(8, elements);
  const std::int64_t k = draws.size(1, std::min<std::int64_t>(cols, draws.pick({64, 4096, 65536})));
  const bool sorted = draws.pick({true, true, false});
  return make_workload("topk", draws.ordered_dtype(),
                       fmt::format("rows={} cols={} k={} sorted={:d}",
                                   std::min<std::int64_t>(elements / cols, 1 << 18), cols, k, sorted));
}

}  // namespace

OperationShapes topk_shapes() {
  return {.sizes = {{{"topk", "float32", "rows=1 k=1", "cols"}, 4},
                    {{"topk", "float32", "rows=64 k=32", "cols"}, 256, 32, true},
                    {{"topk", "bfloat16", "cols=256 k=8", "rows"}, 512},
                    {{"topk", "int64", "rows=16 k=256 sorted=0", "cols"}, 128, 256}},
          .shared_memory = add_heaps,
          .crossover = add_topk_crossings,
          .random = random_topk,
          .random_share = 10};
}

}  // namespace lockstep::benchmarks
