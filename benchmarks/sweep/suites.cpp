#include "benchmarks/sweep/suites.h"

#include <set>
#include <sstream>

#include "benchmarks/sweep/shapes.h"
#include "generated/scorecards.h"

namespace lockstep::benchmarks {
namespace {

std::vector<Workload> scorecard_suite(const SuiteContext& context) {
  return harness::read_workloads(
      std::istringstream(context.emulated() ? kEmulatedScorecardCsv : kScorecardCsv), "the scorecard");
}

std::vector<Workload> gathered(OperationShapes::Adder OperationShapes::* part, const SuiteContext& context) {
  std::vector<Workload> workloads;
  for (const auto& [op, shapes] : all_shapes()) {
    if (shapes.*part) (shapes.*part)(workloads, context);
  }
  return workloads;
}

}  // namespace

std::vector<Workload> shared_memory_suite(const SuiteContext& context) {
  return gathered(&OperationShapes::shared_memory, context);
}

std::vector<Workload> crossover_suite(const SuiteContext& context) {
  return gathered(&OperationShapes::crossover, context);
}

std::vector<Workload> Suite::workloads(const SuiteContext& context) const {
  std::vector<Workload> all = list(context);
  std::set<std::string> names;
  std::erase_if(all, [&](const Workload& workload) { return !names.insert(workload.name).second; });
  for (Workload& workload : all) workload.suite = name;
  return all;
}

const std::vector<Suite>& suites() {
  static const std::vector<Suite> all{{"scorecard", "", false, scorecard_suite},
                                      {"sizes", "all", false, sizes_suite},
                                      {"shared-memory", "all", false, shared_memory_suite},
                                      {"crossover", "all", true, crossover_suite},
                                      {"random", "all", false, random_suite}};
  return all;
}

}  // namespace lockstep::benchmarks
