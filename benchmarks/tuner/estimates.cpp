#include "benchmarks/tuner/estimates.h"

#include "benchmarks/tuner/boosting.h"

namespace lockstep::benchmarks {
namespace {

/// Each model sees most of the shapes. Where they disagree, the worse ones weigh more in the mean cost.
constexpr int kModels = 3;
constexpr double kShareSeen = 0.95;
/// How much further behind an algorithm is does not matter, and would draw the models from the close races.
constexpr double kFarthestSlowdown = 2;

/// Where a point has no room for all the features, the divisors push out the last of the others.
Point point_for(const TuningData& data, std::vector<std::int64_t> features) {
  const std::ptrdiff_t own = std::ssize(features) - std::ssize(data.divisors);
  const std::ptrdiff_t kept =
      std::max(std::ssize(Point{}) - std::ssize(data.divisors), std::ssize(Point{}) / 2);
  if (own > kept) features.erase(features.begin() + kept, features.begin() + own);
  return point_of(features);
}

/// What choosing the algorithm costs at each point, or kHopelessCost where it is sure not to run.
std::vector<double> costs_at(const TuningData& data, std::span<const Point> points, MeasuredShapes measured,
                             std::size_t algorithm) {
  constexpr float kSure = 0.9F;
  std::vector<Observation> losses;
  std::vector<Observation> refusals;
  for (const TunedShape* shape : measured) {
    if (!meets(data.needs[algorithm], shape->features)) continue;
    const double slowdown = shape->slowdowns[algorithm];
    refusals.push_back({point_for(data, shape->features), slowdown == kUnusable ? 1.0F : 0.0F});
    if (slowdown != kUnusable)
      losses.push_back(
          {refusals.back().point, static_cast<float>(std::log(std::min(slowdown, kFarthestSlowdown)))});
  }
  if (losses.empty()) return std::vector(points.size(), kHopelessCost);

  Draws draws(algorithm);
  std::vector<double> costs(points.size());
  for (int model = 0; model < kModels; ++model) {
    std::vector<Observation> seen = losses;
    std::erase_if(seen, [&](const Observation&) { return draws.between(0, 1) > kShareSeen; });
    const std::vector<float> estimates = boosted_estimates(seen.empty() ? losses : seen, points, draws);
    for (std::size_t i = 0; i < costs.size(); ++i)
      costs[i] += cost_of_loss(std::max(estimates[i], 0.0F)) / kModels;
  }
  const std::vector<float> refused = boosted_estimates(refusals, points, draws);
  for (std::size_t i = 0; i < costs.size(); ++i) {
    if (refused[i] > kSure) costs[i] = kHopelessCost;
  }
  return costs;
}

}  // namespace

void estimate_costs(const TuningData& data, MeasuredShapes measured, std::vector<Sample>& asked) {
  const std::size_t algorithms = measured.front()->slowdowns.size();
  std::vector<Point> points;
  for (Sample& sample : asked) {
    points.push_back(point_for(data, sample.features));
    sample.costs.resize(algorithms);
  }
  // Tasks, so that the threads that have no fold of their own to fit can help.
#pragma omp taskloop default(shared) grainsize(1)
  for (std::size_t algorithm = 0; algorithm < algorithms; ++algorithm) {
    const std::vector<double> costs = costs_at(data, points, measured, algorithm);
    for (std::size_t i = 0; i < asked.size(); ++i)
      asked[i].costs[algorithm] = meets(data.needs[algorithm], asked[i].features) ? costs[i] : kHopelessCost;
  }
}

}  // namespace lockstep::benchmarks
