// The suite `random`: shapes scattered over each operation's whole range. A grid leaves a tuner blind between
// its lines, and another seed gives shapes that a policy has never seen.
#include <algorithm>
#include <map>

#include "benchmarks/sweep/shapes.h"

namespace lockstep::benchmarks {

std::vector<Workload> random_suite(const SuiteContext& context) {
  std::map<int, std::vector<const OperationShapes*>, std::greater<>> by_share;
  for (const auto& [op, shapes] : all_shapes()) by_share[shapes.random_share].push_back(&shapes);

  ShapeDraws draws(context);
  std::vector<Workload> workloads;
  for (int round = 0; round < (context.emulated() ? 4 : 40); ++round) {
    for (const auto& [share, operations] : by_share) {
      for (int time = 0; time < share; ++time) {
        for (const OperationShapes* shapes : operations) workloads.push_back(shapes->random(draws));
      }
    }
  }
  return workloads;
}

std::vector<Workload> random_workloads(const SuiteContext& context, const std::string& op,
                                       std::size_t count) {
  ShapeDraws draws(context);
  std::vector<Workload> workloads;
  for (const auto& [name, shapes] : all_shapes()) {
    while (name == op && workloads.size() < count) workloads.push_back(shapes.random(draws));
  }
  return workloads;
}

}  // namespace lockstep::benchmarks
