#include "benchmarks/tuner/estimates.h"

#include <map>
#include <set>

#include "benchmarks/tuner/boosting.h"

namespace lockstep::benchmarks {
namespace {

/// Each model sees most of the shapes. Where they disagree, the worse ones weigh more in the mean cost.
constexpr int kModels = 4;
constexpr double kShareSeen = 0.85;
/// How much further behind an algorithm is does not matter, and would draw the models from the close races.
constexpr double kFarthestSlowdown = 3;
/// A shape is mixed with the nearest of this many others.
constexpr std::size_t kPartners = 8;

/// What choosing the algorithm costs at each point, or kHopelessCost where it is sure not to run.
std::vector<double> costs_at(std::span<const Point> points, MeasuredShapes measured, std::size_t algorithm) {
  constexpr float kSure = 0.9F;
  std::vector<Observation> losses;
  std::vector<Observation> refusals;
  for (const TunedShape* shape : measured) {
    const double slowdown = shape->slowdowns[algorithm];
    refusals.push_back({point_of(shape->features), slowdown == kUnusable ? 1.0F : 0.0F});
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

/// Each lies on the line through two neighbours of one kind, which keeps products and ratios of features
/// true.
std::vector<Sample> imagine_shapes(MeasuredShapes measured, std::size_t count) {
  // Nothing lies between the values of a flag or a dtype's width. Such features make up a shape's kind.
  constexpr std::size_t kMostValuesOfAKind = 5;
  std::vector<std::set<std::int64_t>> values(measured.front()->features.size());
  for (const TunedShape* shape : measured) {
    for (std::size_t feature = 0; feature < values.size(); ++feature)
      values[feature].insert(shape->features[feature]);
  }
  const auto kind_of = [&](std::vector<std::int64_t> features) {
    for (std::size_t feature = 0; feature < values.size(); ++feature) {
      if (values[feature].size() > kMostValuesOfAKind) features[feature] = 0;
    }
    return features;
  };
  std::map<std::vector<std::int64_t>, std::vector<Point>> by_kind;
  for (const TunedShape* shape : measured)
    by_kind[kind_of(shape->features)].push_back(point_of(shape->features));

  Draws draws(0);
  std::vector<Sample> imagined;
  for (std::size_t i = 0; i < count; ++i) {
    Sample& sample = imagined.emplace_back(Sample{measured[i * measured.size() / count]->features, {}});
    const Point own = point_of(sample.features);
    const std::vector<Point>& kin = by_kind[kind_of(sample.features)];
    std::vector<Point> partners(kPartners);
    for (Point& partner : partners) partner = kin[draws.below(kin.size())];
    const Point nearest = std::ranges::min(partners, {}, [&](const Point& other) {
      float distance = 0;
      for (std::size_t feature = 0; feature < own.size(); ++feature)
        distance += std::abs(other[feature] - own[feature]);
      return distance > 0 ? distance : std::numeric_limits<float>::max();
    });

    const double share = draws.between(-0.5, 0.5);
    for (std::size_t feature = 0; feature < values.size(); ++feature) {
      const double mixed = static_cast<double>(sample.features[feature]) *
                           std::exp2(share * (nearest[feature] - own[feature]));
      sample.features[feature] = std::clamp<std::int64_t>(
          std::llround(std::min(mixed, 0x1p62)), *values[feature].begin(), *values[feature].rbegin());
    }
  }
  return imagined;
}

}  // namespace

void estimate_costs(MeasuredShapes measured, std::vector<Sample>& asked) {
  const std::size_t algorithms = measured.front()->slowdowns.size();
  std::vector<Point> points;
  for (Sample& sample : asked) {
    points.push_back(point_of(sample.features));
    sample.costs.resize(algorithms);
  }
  for (std::size_t algorithm = 0; algorithm < algorithms; ++algorithm) {
    const std::vector<double> costs = costs_at(points, measured, algorithm);
    for (std::size_t i = 0; i < asked.size(); ++i) asked[i].costs[algorithm] = costs[i];
  }
}

std::vector<Sample> imagine_samples(MeasuredShapes measured, std::size_t count) {
  std::vector<Sample> imagined = imagine_shapes(measured, count);
  estimate_costs(measured, imagined);
  return imagined;
}

}  // namespace lockstep::benchmarks
