// The suite `sizes`: each operation from one element to past L2, and on every kind of data.
#include <fmt/core.h>

#include <bit>
#include <set>

#include "benchmarks/sweep/line.h"
#include "benchmarks/sweep/suites.h"

namespace lockstep::benchmarks {
namespace {

constexpr std::int64_t kEmulatedBytes = 8192;
constexpr std::int64_t kLeastLargestBytes = std::int64_t{64} << 20;

struct SizedLine {
  Line line;
  std::int64_t step_bytes;  ///< The input that one step along the axis adds.
  std::int64_t least = 1;
  bool tries_data_kinds = false;
};

std::vector<SizedLine> sized_lines() {
  return {{{"topk", "float32", "rows=1 k=1", "cols"}, 4},
          {{"topk", "float32", "rows=64 k=32", "cols"}, 256, 32, true},
          {{"topk", "bfloat16", "cols=256 k=8", "rows"}, 512},
          {{"topk", "int64", "rows=16 k=256 sorted=0", "cols"}, 128, 256},
          {{"segmented_topk", "float32", "segments=64 layout=ramp k=16", "longest"}, 128, 1, true},
          {{"segmented_topk", "float32", "longest=100 k=8", "segments"}, 400},
          {{"searchsorted", "float32", "table=1024", "queries"}, 4, 1, true},
          {{"searchsorted", "int64", "queries=4096", "table"}, 8},
          {{"searchsorted", "float32", "table=64 queries=128", "rows"}, 768},
          {{"bucketize", "float32", "boundaries=255", "count"}, 4, 1, true},
          {{"concat", "float32", "rows=1 parts=2", "min_width"}, 8},
          {{"concat", "float16", "parts=32 min_width=1 max_width=15", "rows"}, 512, 1, true},
          {{"split_v", "float32", "rows=1 parts=2", "min_width"}, 8},
          {{"split_v", "float16", "parts=32 min_width=1 max_width=15", "rows"}, 512, 1, true},
          {{"dynamic_stitch", "float32", "width=1 parts=4 unique=1", "rows"}, 8},
          {{"dynamic_stitch", "float32", "width=33 parts=4", "rows"}, 136, 1, true},
          {{"dynamic_partition", "int64", "width=1 parts=16", "rows"}, 12},
          {{"dynamic_partition", "float32", "width=33 parts=16", "rows"}, 136, 1, true},
          {{"where", "bool", "density=0.01", "cols"}, 1},
          {{"where", "float32", "cols=1000 density=0.5", "rows"}, 4000}};
}

/// Powers of two. Every third has its awkward neighbours too, and a size halfway to the next.
Sizes sizes_up_to(std::int64_t largest, bool emulated) {
  std::set<std::int64_t> sizes{largest};
  for (const std::int64_t power : geometric(1, largest, emulated ? 8 : 2)) {
    sizes.insert(power);
    if (std::countr_zero(static_cast<std::uint64_t>(power)) % 3 == 0) sizes.insert({power - 1, power + 1});
    if (std::countr_zero(static_cast<std::uint64_t>(power)) % 3 == 1) sizes.insert(power + power / 2);
  }
  return {sizes.begin(), sizes.upper_bound(largest)};
}

std::int64_t steps_for(std::int64_t bytes, const SizedLine& sized) {
  const auto steps = std::bit_ceil(static_cast<std::uint64_t>(bytes / sized.step_bytes));
  return std::max(static_cast<std::int64_t>(steps), sized.least);
}

}  // namespace

std::vector<Workload> sizes_suite(const SuiteContext& context) {
  const std::int64_t largest_bytes =
      context.emulated() ? kEmulatedBytes : std::max(kLeastLargestBytes, context.device.l2_bytes * 5 / 4);
  std::vector<Workload> workloads;
  for (const SizedLine& sized : sized_lines()) {
    sized.line.add_to(workloads, sizes_up_to(steps_for(largest_bytes, sized), context.emulated()),
                      sized.least);
    if (!sized.tries_data_kinds) continue;
    const Workload typical = sized.line.at(steps_for(largest_bytes / 4, sized));
    for (const char* kind : Names<harness::DataKind>::kAll) {
      workloads.push_back(
          make_workload(typical.op, typical.dtype, fmt::format("{} data={}", typical.params, kind)));
    }
  }
  // A mask's data is its density.
  for (const char* density : {"0", "0.001", "0.01", "0.1", "0.5", "1"}) {
    workloads.push_back(
        make_workload("where", "bool", fmt::format("cols={} density={}", largest_bytes / 4, density)));
  }
  return workloads;
}

}  // namespace lockstep::benchmarks
