// A tree is grown greedily with a look one level ahead, since a split often pays only together with the next.
// Each node is then refitted to the subtrees below it, and leaves that save too little are cut. The steps
// repeat.
#include "benchmarks/tuner/growth.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <numeric>
#include <optional>

namespace lockstep::benchmarks {
namespace {

/// What a leaf must save: about 3% of one measured shape's time, and as much of the imagined ones beside it.
constexpr double kLeafCost = 0.03 * (1 + kImaginedWeight);
constexpr double kTolerance = 1e-6;
constexpr std::size_t kLookAheadBins = 16;
constexpr int kMaxDepth = 16;
constexpr int kLeastPasses = 3;
constexpr int kMostPasses = 8;

Costs total_of(const Samples& samples, std::size_t options) {
  Costs total(options);
  for (const Sample* sample : samples) total += sample->costs;
  return total;
}

Samples sorted_by(Samples samples, std::size_t feature) {
  std::ranges::stable_sort(samples, {}, [&](const Sample* sample) { return sample->features[feature]; });
  return samples;
}

/// From `low` up to but not including `high`: the roundest number near their geometric mean.
std::int64_t threshold_between(std::int64_t low, std::int64_t high) {
  if (low < 0) return low;  // An attribute of a declared operation, and no size.
  const double from = std::log(static_cast<double>(low) + 0.5);
  const double to = std::log(static_cast<double>(high));
  const auto first = std::max(low, static_cast<std::int64_t>(std::exp(std::lerp(from, to, 0.4))));
  const auto last =
      std::clamp(static_cast<std::int64_t>(std::exp(std::lerp(from, to, 0.6))), first, high - 1);
  std::int64_t rounded = last;
  while (rounded > 0 && (rounded & (rounded - 1)) >= first) rounded &= rounded - 1;
  return rounded;
}

class Fitter {
 public:
  Fitter(std::size_t features, std::size_t options) : features_(features), options_(options) {}

  [[nodiscard]] Tree leaf(const Samples& samples) const {
    const Costs total = total_of(samples, options_);
    return {.ranking = {static_cast<std::size_t>(std::ranges::min_element(total) - std::begin(total))}};
  }

  /// Splits the leaves for as long as that may pay.
  void grow(Tree& node, const Samples& samples, int levels_left) const {
    if (node.is_leaf()) {
      const double cost = total_of(samples, options_).min();
      if (cost <= kLeafCost || (levels_left <= 0 && cost < kUnusableCost)) return;
      const std::optional<Split> best = best_split(samples, cost);
      if (!best) return;
      node = {{}, best->feature, best->threshold};
      for (const Samples& side : split(node, samples)) node.branches.push_back(leaf(side));
    }
    const auto sides = split(node, samples);
    for (std::size_t side = 0; side < 2; ++side) grow(node.branches[side], sides[side], levels_left - 1);
  }

  /// Gives each node the condition that suits its two subtrees best, in the middle of the range that does as
  /// well.
  void refit(Tree& node, const Samples& samples) const {
    if (node.is_leaf()) {
      node = leaf(samples);
      return;
    }
    Split best = best_threshold(node, samples, node.feature);
    for (std::size_t feature = 0; feature < features_; ++feature) {
      const Split other = best_threshold(node, samples, feature);
      if (other.cost < best.cost - kTolerance) best = other;
    }
    if (best.cost == kUnusable) {
      node = leaf(samples);
      return;
    }
    node.feature = best.feature;
    node.threshold = best.threshold;
    const auto sides = split(node, samples);
    for (std::size_t side = 0; side < 2; ++side) refit(node.branches[side], sides[side]);
  }

  /// Replaces a node with one of its subtrees where that does nearly as well on all the node's shapes.
  static void raise_subtrees(Tree& node, const Samples& samples, double leaf_cost) {
    if (node.is_leaf()) return;
    const auto cost_with = [&](const Tree& tree) {
      return std::accumulate(samples.begin(), samples.end(), 0.0, [&](double sum, const Sample* sample) {
        return sum + cost_under(tree, *sample);
      });
    };
    const double own_cost = cost_with(node);
    for (Tree& branch : node.branches) {
      if (cost_with(branch) > own_cost + leaf_cost) continue;
      node = Tree(std::move(branch));
      return raise_subtrees(node, samples, leaf_cost);
    }
    const auto sides = split(node, samples);
    for (std::size_t side = 0; side < 2; ++side) raise_subtrees(node.branches[side], sides[side], leaf_cost);
  }

  /// Returns the cost of what is left, with `leaf_cost` for each leaf.
  double prune(Tree& node, const Samples& samples, double leaf_cost) const {
    const double as_leaf = total_of(samples, options_).min() + leaf_cost;
    if (!node.is_leaf()) {
      const auto sides = split(node, samples);
      const double as_is =
          prune(node.branches[0], sides[0], leaf_cost) + prune(node.branches[1], sides[1], leaf_cost);
      if (as_is < as_leaf) return as_is;
    }
    node = leaf(samples);
    return as_leaf;
  }

 private:
  struct Split {
    std::size_t feature = 0;
    std::int64_t threshold = 0;
    double cost = kUnusable;
  };

  /// The samples' values of one feature, cut into a few bins.
  struct Bins {
    std::vector<std::int64_t> highest;
    std::vector<std::size_t> of_sample;
  };

  static Bins bins_of(const Samples& samples, std::size_t feature) {
    std::vector<std::int64_t> values;
    for (const Sample* sample : samples) values.push_back(sample->features[feature]);
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    Bins bins;
    const std::size_t count = std::min(values.size(), kLookAheadBins);
    for (std::size_t bin = 1; bin <= count; ++bin)
      bins.highest.push_back(values[bin * values.size() / count - 1]);
    for (const Sample* sample : samples)
      bins.of_sample.push_back(static_cast<std::size_t>(
          std::ranges::lower_bound(bins.highest, sample->features[feature]) - bins.highest.begin()));
    return bins;
  }

  /// The least cost of the bins as one leaf, or as two.
  [[nodiscard]] double best_of_two(const std::vector<Costs>& bins) const {
    Costs rest(options_);
    for (const Costs& bin : bins) rest += bin;
    double best = rest.min();
    Costs first(options_);
    for (const Costs& bin : bins) {
      // One pass, since much of a fit's time is spent here.
      double least_first = kUnusable;
      double least_rest = kUnusable;
      for (std::size_t option = 0; option < options_; ++option) {
        least_first = std::min(least_first, first[option] += bin[option]);
        least_rest = std::min(least_rest, rest[option] -= bin[option]);
      }
      best = std::min(best, least_first + least_rest + kLeafCost);
    }
    return best;
  }

  /// For each cut between the bins of `first`, lowers each side's cost to what a further cut along `second`
  /// gives.
  void look_ahead(const Samples& samples, const Bins& first, const Bins& second,
                  std::vector<std::array<double, 2>>& costs) const {
    const std::vector<Costs> empty(second.highest.size(), Costs(options_));
    std::vector<std::vector<Costs>> cells(first.highest.size(), empty);
    std::vector<Costs> below = empty;
    std::vector<Costs> above = empty;
    for (std::size_t i = 0; i < samples.size(); ++i)
      cells[first.of_sample[i]][second.of_sample[i]] += samples[i]->costs;
    for (const std::vector<Costs>& line : cells) {
      for (std::size_t bin = 0; bin < empty.size(); ++bin) above[bin] += line[bin];
    }
    for (std::size_t cut = 0; cut < costs.size(); ++cut) {
      for (std::size_t bin = 0; bin < empty.size(); ++bin) {
        below[bin] += cells[cut][bin];
        above[bin] -= cells[cut][bin];
      }
      costs[cut] = {std::min(costs[cut][0], best_of_two(below)), std::min(costs[cut][1], best_of_two(above))};
    }
  }

  [[nodiscard]] std::optional<Split> best_split(const Samples& samples, double leaf_cost) const {
    std::vector<Bins> bins;
    for (std::size_t feature = 0; feature < features_; ++feature) bins.push_back(bins_of(samples, feature));
    Split best;
    for (std::size_t feature = 0; feature < features_; ++feature) {
      std::vector<std::array<double, 2>> costs(bins[feature].highest.size() - 1, {kUnusable, kUnusable});
      for (const Bins& second : bins) look_ahead(samples, bins[feature], second, costs);
      for (std::size_t cut = 0; cut < costs.size(); ++cut) {
        const double cost = costs[cut][0] + costs[cut][1];
        if (cost < best.cost - kTolerance) best = {feature, bins[feature].highest[cut], cost};
      }
    }
    // Where no algorithm runs every shape, any split is a step towards leaves where one does.
    const bool pays =
        best.cost < leaf_cost - kLeafCost || (leaf_cost >= kUnusableCost && best.cost != kUnusable);
    return pays ? std::optional(best) : std::nullopt;
  }

  static Split best_threshold(const Tree& node, const Samples& unsorted, std::size_t feature) {
    const Samples samples = sorted_by(unsorted, feature);
    // The cost is counted from that of sending every sample to the second branch.
    double cost = 0;
    Split best{feature};
    std::size_t first = 0;
    std::size_t last = 0;
    bool is_level = false;
    for (std::size_t i = 0; i + 1 < samples.size(); ++i) {
      cost += cost_under(node.branches[0], *samples[i]) - cost_under(node.branches[1], *samples[i]);
      if (samples[i]->features[feature] == samples[i + 1]->features[feature]) continue;
      if (cost < best.cost - kTolerance) {
        best.cost = cost;
        first = i;
        is_level = true;
      }
      is_level = is_level && cost <= best.cost + kTolerance;
      if (is_level) last = i;
    }
    if (best.cost == kUnusable) return best;

    best.threshold =
        threshold_between(samples[first]->features[feature], samples[last + 1]->features[feature]);
    return best;
  }

  std::size_t features_;
  std::size_t options_;
};

}  // namespace

double cost_under(const Tree& tree, const Sample& sample) {
  return sample.costs[tree.leaf_for(sample.features).ranking.front()];
}

std::array<Samples, 2> split(const Tree& node, const Samples& samples) {
  std::array<Samples, 2> sides;
  for (const Sample* sample : samples) sides[node.side_of(sample->features)].push_back(sample);
  return sides;
}

Tree grow_tree(Samples samples, std::size_t max_leaves, const std::function<Samples(const Tree&)>& recruit) {
  const Fitter fitter(samples.front()->features.size(), samples.front()->costs.size());
  Tree tree = fitter.leaf(samples);
  // What grows far below the depth of a balanced tree would only be cut again.
  const int levels = std::min(2 * static_cast<int>(std::bit_width(max_leaves)) - 2, kMaxDepth);
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const Samples recruits = pass > 0 ? recruit(tree) : Samples{};
    if (recruits.empty() && pass >= kLeastPasses) break;
    std::ranges::copy(recruits, std::back_inserter(samples));
    fitter.grow(tree, samples, levels);
    fitter.refit(tree, samples);
    double leaf_cost = kLeafCost;
    do {
      fitter.prune(tree, samples, leaf_cost);
      Fitter::raise_subtrees(tree, samples, leaf_cost);
      leaf_cost *= 1.2;
    } while (tree.leaves() > max_leaves && leaf_cost < kUnusableCost / 1000);
    fitter.refit(tree, samples);
  }
  fitter.prune(tree, samples, kTolerance);
  return tree;
}

}  // namespace lockstep::benchmarks
