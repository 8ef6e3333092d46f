#include "cli/selection.h"

#include <algorithm>

#include "benchmarks/sweep/line.h"
#include "benchmarks/workload_data.h"
#include "harness/model/registry.h"

namespace lockstep::cli {
namespace {

using namespace benchmarks;

/// A file with one workload, for the user to fill in.
std::string example_workloads(const Operation& operation) {
  std::string words;
  for (const AttributeSpec& spec : operation.attributes()) {
    if (!spec.default_value && spec.kind != AttributeKind::DType)
      words += fmt::format("{}{}=...", words.empty() ? "" : " ", spec.name);
  }
  return fmt::format("  name,op,dtype,params\n  first,{},float32,{}", operation.name(), words);
}

/// The suites have no shapes for declared operations. That is an error if there are no others to measure.
void check_suites_apply(const std::string& wanted_op, const Worker& worker) {
  std::vector<const Operation*> tested;
  for (const Operation* operation : all_operations()) {
    const auto has_it = [&](const ImplementationInfo& info) {
      return info.algorithms.contains(operation->name());
    };
    if ((wanted_op.empty() || operation->name() == wanted_op) &&
        std::ranges::any_of(worker.implementations(), has_it))
      tested.push_back(operation);
  }
  const auto is_declared = [](const Operation* operation) { return operation->signature() != nullptr; };
  for (const Operation* operation : tested) {
    if (!is_declared(operation)) continue;
    const std::string complaint =
        fmt::format("no suite has shapes for {}; list yours in a CSV for --workloads:\n{}", operation->name(),
                    example_workloads(*operation));
    if (std::ranges::all_of(tested, is_declared)) throw BadInput("{}", complaint);
    fmt::print(stderr, "lockstep: warning: {}\n", complaint);
  }
}

}  // namespace

Selection::Selection(const CommonOptions& common, const WorkloadOptions& options, const Worker& worker)
    : common_(&common),
      options_(&options),
      suite_(&*std::ranges::find(suites(), options.suite, &Suite::name)) {
  if (is_users()) {
    listed_ = read_workloads_file(options.file, options.clock);
  } else {
    check_suites_apply(common.op, worker);
  }
}

std::vector<Workload> Selection::workloads(const DeviceInfo& device) const {
  std::vector<Workload> kept;
  std::map<std::string, std::uint64_t> numbers;
  for (Workload workload : is_users() ? listed_ : suite_->workloads({device, options_->seed})) {
    if (!is_users()) workload.clock = options_->clock;
    if ((!common_->op.empty() && workload.op != common_->op) ||
        workload.name.find(options_->filter) == std::string::npos)
      continue;
    // Homing in needs the whole of a line.
    const std::string unit =
        homes_in() && !workload.axis.empty() ? Line::through(workload).title() : workload.name;
    if (options_->shard.takes(numbers.try_emplace(unit, numbers.size()).first->second))
      kept.push_back(workload);
  }
  return kept;
}

}  // namespace lockstep::cli
