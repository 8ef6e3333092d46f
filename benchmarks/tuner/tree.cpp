#include "benchmarks/tuner/tree.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <iterator>

#include "benchmarks/tuner/growth.h"
#include "benchmarks/tuner/imagined.h"
#include "benchmarks/tuner/options.h"

namespace lockstep::benchmarks {
namespace {

/// Estimates from a handful of shapes are coarse, and must not outvote the measurements.
double weight_of_imagined(std::size_t measured) {
  constexpr double kShapesForFullWeight = 100;
  return kImaginedWeight * std::min(static_cast<double>(measured) / kShapesForFullWeight, 1.0);
}

/// A tree grows on a part of the imagined shapes. Most of the others would change nothing, so they wait until
/// it fails on them.
class Reserve {
 public:
  Reserve(const Samples& imagined, const Options& options, double total_weight, std::size_t max_leaves)
      : options_(&options) {
    constexpr std::size_t kAtFirstPerLeaf = 100;
    const std::size_t stride = 1 + imagined.size() / (kAtFirstPerLeaf * max_leaves);
    weight_ = total_weight * static_cast<double>(stride) / static_cast<double>(imagined.size());
    for (std::size_t i = 0; i < imagined.size(); ++i)
      i % stride == 0 ? first_.push_back(enlist(*imagined[i], weight_)) : waiting_.push_back(imagined[i]);
  }

  [[nodiscard]] const Samples& first() const { return first_; }

  Samples failed_by(const Tree& tree) {
    // That of losing about 14% more than need be.
    constexpr double kFailure = 0.2;
    // Each stands for fewer shapes than one of the first.
    constexpr double kShareOfWeight = 0.3;
    Samples failed;
    std::erase_if(waiting_, [&](const Sample* sample) {
      const Sample priced = options_->priced(*sample);
      if (cost_under(tree, priced) <= priced.costs.min() + kFailure) return false;
      failed.push_back(enlist(*sample, weight_ * kShareOfWeight));
      return true;
    });
    return failed;
  }

 private:
  const Sample* enlist(const Sample& sample, double weight) {
    enlisted_.emplace_back(options_->priced(sample)).costs *= weight;
    return &enlisted_.back();
  }

  const Options* options_;
  double weight_;
  std::deque<Sample> enlisted_;
  Samples first_;
  Samples waiting_;
};

/// An algorithm's limit lies somewhere in a gap between measured shapes, so it gets only the sizes that it is
/// known to run. Imagined shapes know nothing of such steps.
void keep_within_limits(Tree& node, const Samples& measured, const Options& options) {
  if (node.is_leaf()) return;
  const auto sides = split(node, measured);
  for (std::size_t side = 0; side < 2; ++side) keep_within_limits(node.branches[side], sides[side], options);
  if (sides[0].empty() || sides[1].empty()) return;
  const auto value = [&](const Sample* sample) { return sample->features[node.feature]; };
  const Sample& last = *std::ranges::max(sides[0], {}, value);
  const std::int64_t low = value(&last);
  const std::int64_t high = value(std::ranges::min(sides[1], {}, value));
  const auto stops_at = [&](std::size_t side, std::int64_t size) {
    return std::ranges::any_of(sides[1 - side], [&](const Sample* sample) {
      return value(sample) == size && cost_under(node.branches[side], *sample) >= kUnusableCost;
    });
  };
  for (const auto& need : options.needs_at(node.leaf_for(last.features).ranking.front(), last)) {
    if (need.feature != node.feature || need.max < low || need.max >= high) continue;
    node.threshold = need.max;
    return;
  }
  // Kernels change their ways just past powers of two.
  if (stops_at(0, high) ||
      (high <= 2 * low && std::has_single_bit(static_cast<std::uint64_t>(low)) && !stops_at(1, low))) {
    node.threshold = low;
  } else if (stops_at(1, low)) {
    node.threshold = high - 1;
  }
}

/// Turns each leaf's option into algorithms.
void spell_out(Tree& node, const Options& options) {
  for (Tree& branch : node.branches) spell_out(branch, options);
  if (node.is_leaf()) node = options.as_tree(node.ranking.front());
}

void rank_stand_ins(Tree& node, const Samples& samples, std::size_t algorithms) {
  if (!node.is_leaf()) {
    const auto sides = split(node, samples);
    for (std::size_t side = 0; side < 2; ++side) rank_stand_ins(node.branches[side], sides[side], algorithms);
    return;
  }
  Costs total(algorithms);
  for (const Sample* sample : samples) total += sample->capped_costs();
  const std::ptrdiff_t settled = std::ssize(node.ranking);
  for (std::size_t algorithm = 0; algorithm < algorithms; ++algorithm) {
    if (std::ranges::count(node.ranking, algorithm) == 0) node.ranking.push_back(algorithm);
  }
  std::ranges::stable_sort(node.ranking.begin() + settled, node.ranking.end(), {},
                           [&](std::size_t algorithm) { return total[algorithm]; });
}

Samples pointers_to(std::span<const Sample> samples) {
  Samples pointers;
  for (const Sample& sample : samples) pointers.push_back(&sample);
  return pointers;
}

Samples joined(Samples first, const Samples& second) {
  std::ranges::copy(second, std::back_inserter(first));
  return first;
}

}  // namespace

Tree fit_tree(const TuningData& data, std::span<const TunedShape* const> shapes,
              std::span<const Sample> scattered, std::size_t max_leaves) {
  const std::size_t algorithms = shapes.front()->slowdowns.size();
  std::vector<Sample> samples;
  for (const TunedShape* shape : shapes) samples.push_back(sample_of(*shape));
  const Options options(samples, data.needs);
  const std::size_t imagined = std::max(shapes_to_imagine(shapes.size(), max_leaves), scattered.size());
  std::vector<Sample> unmeasured = shapes_between(shapes, imagined - scattered.size());
  std::ranges::copy(scattered, std::back_inserter(unmeasured));
  estimate_costs(data, shapes, unmeasured);

  std::vector<Sample> priced;
  for (const Sample& sample : samples) priced.push_back(options.priced(sample));
  Reserve reserve(pointers_to(unmeasured), options,
                  weight_of_imagined(shapes.size()) * static_cast<double>(shapes.size()), max_leaves);
  Tree tree = grow_tree(joined(pointers_to(priced), reserve.first()), max_leaves,
                        [&](const Tree& so_far) { return reserve.failed_by(so_far); });
  keep_within_limits(tree, pointers_to(priced), options);
  spell_out(tree, options);
  rank_stand_ins(tree, joined(pointers_to(samples), pointers_to(unmeasured)), algorithms);
  return tree;
}

}  // namespace lockstep::benchmarks
