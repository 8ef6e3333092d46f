#include "benchmarks/tuner/imagined.h"

#include <algorithm>
#include <map>
#include <set>

#include "benchmarks/sweep/suites.h"
#include "benchmarks/tuner/boosting.h"

namespace lockstep::benchmarks {
namespace {

constexpr std::size_t kImaginedPerShape = 64;
constexpr std::size_t kMostPerLeaf = 1000;
/// A shape is mixed with the nearest of this many others.
constexpr std::size_t kPartners = 8;

using Place = std::vector<float>;

Place place_of(const std::vector<std::int64_t>& features) {
  Place place(features.size());
  std::ranges::transform(features, place.begin(), logarithm_of);
  return place;
}

}  // namespace

std::size_t shapes_to_imagine(std::size_t measured, std::size_t max_leaves) {
  // A small tree is coarse wherever its thresholds lie, so it needs fewer for each leaf.
  const std::size_t per_leaf = std::min(4 * max_leaves, kMostPerLeaf);
  return std::min(kImaginedPerShape * measured, per_leaf * max_leaves);
}

std::vector<Workload> scattered_workloads(const TuningData& data, std::size_t count, bool emulated) {
  // A hashed seed leaves the small ones, which people type, unseen.
  SuiteContext context{.device = {}, .seed = harness::mix(data.shapes.size(), count)};
  context.device.backend = emulated ? LOCKSTEP_BACKEND_HOST : LOCKSTEP_BACKEND_CUDA;
  return random_workloads(context, data.op, count);
}

std::vector<Sample> scattered_shapes(const TuningData& data, std::size_t count) {
  std::vector<Sample> scattered;
  for (const Workload& workload : scattered_workloads(data, count, false))
    scattered.push_back({data.extended(workload_features(workload)), {}});
  for (std::size_t feature = 0; feature < data.shapes.front().features.size(); ++feature) {
    const auto value = [&](const auto& shape) { return shape.features[feature]; };
    const std::int64_t least = value(*std::ranges::min_element(data.shapes, {}, value));
    const std::int64_t most = value(*std::ranges::max_element(data.shapes, {}, value));
    std::erase_if(scattered,
                  [&](const Sample& shape) { return value(shape) < least || value(shape) > most; });
  }
  return scattered;
}

/// Each lies on the line through two neighbours of one kind, which keeps products and ratios of features
/// true.
std::vector<Sample> shapes_between(MeasuredShapes measured, std::size_t count) {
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
  std::map<std::vector<std::int64_t>, std::vector<Place>> by_kind;
  for (const TunedShape* shape : measured)
    by_kind[kind_of(shape->features)].push_back(place_of(shape->features));

  Draws draws(0);
  std::vector<Sample> imagined;
  for (std::size_t i = 0; i < count; ++i) {
    Sample& sample = imagined.emplace_back(Sample{measured[i * measured.size() / count]->features, {}});
    const Place own = place_of(sample.features);
    const std::vector<Place>& kin = by_kind[kind_of(sample.features)];
    std::vector<const Place*> partners(kPartners);
    for (const Place*& partner : partners) partner = &kin[draws.below(kin.size())];
    const Place& nearest = *std::ranges::min(partners, {}, [&](const Place* other) {
      float distance = 0;
      for (std::size_t feature = 0; feature < own.size(); ++feature)
        distance += std::abs((*other)[feature] - own[feature]);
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

}  // namespace lockstep::benchmarks
