// The suite `sizes`: each operation from one element to past L2, and on every kind of data.
#include <fmt/format.h>

#include <bit>
#include <set>

#include "benchmarks/sweep/shapes.h"

namespace lockstep::benchmarks {
namespace {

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

void add_line(std::vector<Workload>& workloads, const SizedLine& sized, const SuiteContext& context) {
  sized.line.add_to(workloads, sizes_up_to(steps_for(largest_bytes(context), sized), context.emulated()),
                    sized.least);
  if (!sized.tries_data_kinds) return;
  const Workload typical = sized.line.at(steps_for(largest_bytes(context) / 4, sized));
  for (const char* kind : Names<harness::DataKind>::kAll)
    workloads.push_back(
        make_workload(typical.op, typical.dtype, fmt::format("{} data={}", typical.params, kind)));
}

}  // namespace

std::vector<Workload> sizes_suite(const SuiteContext& context) {
  std::vector<Workload> workloads;
  for (const auto& [op, shapes] : all_shapes()) {
    for (const SizedLine& sized : shapes.sizes) add_line(workloads, sized, context);
    if (shapes.more_sizes) shapes.more_sizes(workloads, context);
  }
  return workloads;
}

}  // namespace lockstep::benchmarks
