#include "benchmarks/sweep/shapes.h"

#include <algorithm>
#include <set>

namespace lockstep::benchmarks {
namespace {

constexpr std::int64_t kEmulatedBytes = 8192;
constexpr std::int64_t kLeastLargestBytes = std::int64_t{64} << 20;

std::vector<std::pair<std::string, OperationShapes>>& registered() {
  static std::vector<std::pair<std::string, OperationShapes>> all;
  return all;
}

}  // namespace

void register_shapes(const std::string& op, OperationShapes shapes) {
  std::erase_if(registered(), [&](const auto& entry) { return entry.first == op; });
  registered().emplace_back(op, std::move(shapes));
}

const std::vector<std::pair<std::string, OperationShapes>>& all_shapes() {
  return registered();
}

std::int64_t largest_bytes(const SuiteContext& context) {
  return context.emulated() ? kEmulatedBytes : std::max(kLeastLargestBytes, context.device.l2_bytes * 5 / 4);
}

Sizes counts_across_thresholds(std::int64_t item_bytes, const SuiteContext& context) {
  const std::int64_t limit = context.device.max_shared_bytes;
  std::set<std::int64_t> counts;
  for (const std::int64_t threshold : {kClassicBytes, kBytesWithoutOptIn, limit}) {
    counts.insert({threshold / item_bytes - 1, threshold / item_bytes + 1});
    if (!context.emulated()) counts.insert({threshold / item_bytes - 2, threshold / item_bytes});
  }
  if (context.emulated()) return {counts.begin(), counts.end()};
  for (const std::int64_t bytes : geometric(64, 2 * limit, 2)) {
    counts.insert(bytes / item_bytes);
    if (bytes >= kClassicBytes / 2) counts.insert(bytes * 3 / 2 / item_bytes);
  }
  return {counts.begin(), counts.end()};
}

}  // namespace lockstep::benchmarks
