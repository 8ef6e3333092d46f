#include "benchmarks/tuner/doubts.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "benchmarks/tuner/imagined.h"

namespace lockstep::benchmarks {
namespace {

constexpr std::size_t kCandidatesPerShape = 16;
/// An expected loss of 2% is not worth a measurement.
constexpr double kLeastDoubt = 0.02;

/// A large shape takes long to make and check, and a smaller one often teaches as much. The root still lets
/// in large ones that are in great doubt.
double price_of(const Workload& workload) {
  constexpr double kCheapBytes = 8e6;
  return std::sqrt(1 + static_cast<double>(outline(parse_workload(workload)).bytes()) / kCheapBytes);
}

}  // namespace

std::vector<Workload> doubtful_workloads(const TunedRule& tuned, std::size_t count, bool emulated) {
  std::vector<const TunedShape*> measured;
  std::set<std::vector<std::int64_t>> seen;
  for (const TunedShape& shape : tuned.data->shapes) {
    measured.push_back(&shape);
    seen.insert(shape.features);
  }

  std::vector<Workload> candidates;
  std::vector<Sample> asked;
  for (const Workload& workload : scattered_workloads(*tuned.data, count * kCandidatesPerShape, emulated)) {
    const auto [features, is_new] = seen.insert(tuned.data->extended(workload_features(workload)));
    if (!is_new) continue;
    candidates.push_back(workload);
    asked.push_back({*features, {}});
  }
  estimate_costs(*tuned.data, measured, asked);

  std::multimap<double, const Workload*, std::greater<>> by_worth;
  for (std::size_t i = 0; i < asked.size(); ++i) {
    const auto algorithm = chosen_for(*tuned.data, tuned.tree, asked[i].features);
    const double doubt = algorithm ? asked[i].costs[*algorithm] : 0;
    if (doubt >= kLeastDoubt) by_worth.emplace(doubt / price_of(candidates[i]), &candidates[i]);
  }
  std::vector<Workload> doubtful;
  for (const auto& [worth, workload] : by_worth) {
    if (doubtful.size() < count) doubtful.push_back(*workload);
  }
  return doubtful;
}

}  // namespace lockstep::benchmarks
