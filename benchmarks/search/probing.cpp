#include "benchmarks/search/probing.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "benchmarks/configuration.h"
#include "harness/model/registry.h"
#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

constexpr std::int64_t kLargestSize = std::int64_t{1} << 30;
constexpr std::int64_t kLargestStep = 1 << 16;

/// An error says that the operation has no such problem, and so nothing of the configuration.
using StatusAt = std::function<RowStatus(std::int64_t)>;

/// The least distance to another size that runs, or 1 if the configuration refuses none that is nearer.
std::int64_t step_from(std::int64_t size, const StatusAt& status_at) {
  std::set<RowStatus> seen;
  for (std::int64_t step = 1; step <= std::min(size, kLargestStep); ++step) {
    if (size % step != 0) continue;
    const bool was_refused = seen.contains(RowStatus::Unsupported);
    seen.insert(status_at(size + step));
    if (size > step) seen.insert(status_at(size - step));
    if (seen.contains(RowStatus::Ok)) return was_refused ? step : 1;
  }
  return seen.contains(RowStatus::Unsupported) ? size : 1;
}

/// The last multiple of `step` that is not refused, on the way from one that is not to one that is.
std::int64_t last_before(std::int64_t runs, std::int64_t refused, std::int64_t step,
                         const StatusAt& status_at) {
  while (std::abs(refused - runs) > step) {
    const std::int64_t middle = (runs + refused) / 2 / step * step;
    (status_at(middle) == RowStatus::Unsupported ? refused : runs) = middle;
  }
  return runs;
}

void add_needs(std::set<std::string>& needs, const std::string& name, std::int64_t size,
               const StatusAt& status_at) {
  const std::int64_t step = step_from(size, status_at);
  if (step > 1) needs.insert(fmt::format("{}%{}==0", name, step));
  if (status_at(step) == RowStatus::Unsupported)
    needs.insert(fmt::format("{}>={}", name, last_before(size, step, step, status_at)));
  for (; 2 * size <= kLargestSize; size *= 2) {
    if (status_at(2 * size) != RowStatus::Unsupported) continue;
    needs.insert(fmt::format("{}<={}", name, last_before(size, 2 * size, step, status_at)));
    return;
  }
}

/// Flags and choices are features too, but no sizes.
bool is_size(const Operation& operation, const std::string& feature) {
  const auto spec = std::ranges::find(operation.attributes(), feature, &AttributeSpec::name);
  return spec == operation.attributes().end() || spec->kind == AttributeKind::Integer;
}

}  // namespace

std::string find_needs(Worker& worker, const std::vector<Workload>& workloads, const std::string& algorithm) {
  std::set<std::string> needs;
  for (const Workload& workload : workloads) {
    const std::vector<Parameter> words = parameters_of(lower_case(workload.params));
    for (const std::string& name : feature_names(workload.op)) {
      const auto word = std::ranges::find(words, lower_case(name), &Parameter::name);
      if (word == words.end() || !is_size(find_operation(workload.op), name)) continue;
      const auto status_at = [&](std::int64_t value) {
        Workload varied = workload;
        varied.params.clear();
        for (const auto& [key, text] : words)
          varied.params += fmt::format("{}={} ", key, key == word->name ? std::to_string(value) : text);
        RowStatus status = RowStatus::Error;
        plan(worker, varied, {{0, algorithm}}, 0, [&](const Measurement& row) { status = row.status; });
        return status;
      };
      if (const std::int64_t size = std::stoll(word->value); size > 0)
        add_needs(needs, name, size, status_at);
    }
  }
  return fmt::format("{}", fmt::join(needs, " "));
}

}  // namespace lockstep::benchmarks
