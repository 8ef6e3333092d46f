#include "benchmarks/tuner/forest.h"

#include <numeric>
#include <set>
#include <span>

#include "harness/support/hash.h"

namespace lockstep::benchmarks {
namespace {

constexpr int kTrees = 32;
/// A shape is mixed with the nearest of this many others.
constexpr std::size_t kPartners = 8;

/// Features on a logarithmic scale.
using Point = std::valarray<double>;

Point point_of(const Sample& sample) {
  Point point(sample.features.size());
  for (std::size_t i = 0; i < point.size(); ++i)
    point[i] = std::log(std::max(static_cast<double>(sample.features[i]), 0.5));
  return point;
}

class Draws {
 public:
  std::size_t below(std::size_t bound) { return next() % bound; }
  double between(double low, double high) {
    return std::lerp(low, high, static_cast<double>(next() >> 11) * 0x1p-53);
  }

 private:
  std::uint64_t next() { return harness::mix(1, counter_++); }

  std::uint64_t counter_ = 0;
};

/// Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006). No tree is kept: the shapes in question go
/// down each one as it grows.
class Forest {
 public:
  Forest(const std::vector<Sample>& measured, const std::vector<Sample>& imagined) {
    for (const Sample& sample : measured) {
      known_points_.push_back(point_of(sample));
      known_costs_.push_back(sample.capped_costs());
      known_usable_.emplace_back(
          sample.costs.apply([](double cost) { return cost < kUnusableCost ? 1.0 : 0.0; }));
    }
    for (const Sample& sample : imagined) asked_points_.push_back(point_of(sample));
    const Costs none(known_costs_.front().size());
    votes_.assign(imagined.size(), {none, none});
  }

  /// A limit is a step, which an average would smear over the shapes before it. So only the trees that have
  /// an algorithm run say what it costs.
  [[nodiscard]] Costs expected_costs(std::size_t asked) const {
    const auto& [costs, usable] = votes_[asked];
    Costs expected(costs.size());
    for (std::size_t i = 0; i < costs.size(); ++i)
      expected[i] = usable[i] > 0 ? costs[i] / usable[i] : kHopelessCost;
    return expected;
  }

  void add_tree() {
    std::vector<std::size_t> known(known_points_.size());
    std::vector<std::size_t> asked(asked_points_.size());
    std::iota(known.begin(), known.end(), 0);
    std::iota(asked.begin(), asked.end(), 0);
    descend(known, asked);
  }

 private:
  using Members = std::span<std::size_t>;

  struct Votes {
    Costs costs;
    Costs usable;
  };

  struct Cut {
    std::size_t feature = 0;
    double threshold = 0;
    double merit = -1;
  };

  void descend(Members known, Members asked) {
    if (asked.empty()) return;
    Costs total(known_costs_.front().size());
    for (const std::size_t i : known) total += known_costs_[i];
    const Cut cut = best_cut(known, total);
    if (cut.merit < 0) {
      const double share = 1 / static_cast<double>(known.size());
      Votes leaf{Costs(total.size()), Costs(total.size())};
      for (const std::size_t i : known) {
        leaf.costs += known_costs_[i] * known_usable_[i] * share;
        leaf.usable += known_usable_[i] * share;
      }
      for (const std::size_t i : asked) {
        votes_[i].costs += leaf.costs;
        votes_[i].usable += leaf.usable;
      }
      return;
    }
    const auto divide = [&](Members members, const std::vector<Point>& points) {
      const auto above = std::ranges::stable_partition(
          members, [&](std::size_t i) { return points[i][cut.feature] <= cut.threshold; });
      return members.size() - above.size();
    };
    const std::size_t known_below = divide(known, known_points_);
    const std::size_t asked_below = divide(asked, asked_points_);
    descend(known.first(known_below), asked.first(asked_below));
    descend(known.subspan(known_below), asked.subspan(asked_below));
  }

  /// Of one random threshold for each feature, the one that leaves the least variance.
  Cut best_cut(Members known, const Costs& total) {
    Cut best;
    for (std::size_t feature = 0; feature < known_points_.front().size(); ++feature) {
      const auto value = [&](std::size_t i) { return known_points_[i][feature]; };
      const auto [lowest, highest] = std::ranges::minmax(known, {}, value);
      const double threshold = draws_.between(value(lowest), value(highest));
      if (threshold >= value(highest)) continue;
      Costs below(total.size());
      double count = 0;
      for (const std::size_t i : known) {
        if (value(i) > threshold) continue;
        below += known_costs_[i];
        ++count;
      }
      const double merit = (below * below).sum() / count + ((total - below) * (total - below)).sum() /
                                                               (static_cast<double>(known.size()) - count);
      if (merit > best.merit) best = {feature, threshold, merit};
    }
    return best;
  }

  std::vector<Point> known_points_;
  std::vector<Costs> known_costs_;
  std::vector<Costs> known_usable_;
  std::vector<Point> asked_points_;
  std::vector<Votes> votes_;
  Draws draws_;
};

/// Each lies on the line through two neighbours, which keeps products and ratios of features true.
std::vector<Sample> imagine_shapes(const std::vector<Sample>& measured, std::size_t count) {
  constexpr std::size_t kMostValuesOfAKind = 5;
  std::vector<Point> points;
  std::vector<std::set<std::int64_t>> values(measured.front().features.size());
  for (const Sample& sample : measured) {
    points.push_back(point_of(sample));
    for (std::size_t feature = 0; feature < values.size(); ++feature)
      values[feature].insert(sample.features[feature]);
  }

  Draws draws;
  std::vector<Sample> imagined;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t own = i * measured.size() / count;
    std::vector<std::size_t> partners(kPartners);
    for (std::size_t& partner : partners) partner = draws.below(measured.size());
    const std::size_t nearest = std::ranges::min(
        partners, {}, [&](std::size_t other) { return std::abs(points[other] - points[own]).sum(); });
    const Point mixed = std::exp(points[own] + draws.between(-0.5, 0.5) * (points[nearest] - points[own]));

    Sample& sample = imagined.emplace_back(Sample{measured[own].features, {}});
    for (std::size_t feature = 0; feature < values.size(); ++feature) {
      // Nothing lies between the values of a flag or a dtype's width.
      if (values[feature].size() <= kMostValuesOfAKind) continue;
      sample.features[feature] =
          std::clamp<std::int64_t>(std::llround(std::min(mixed[feature], 0x1p62)), *values[feature].begin(),
                                   *values[feature].rbegin());
    }
  }
  return imagined;
}

}  // namespace

void estimate_costs(const std::vector<Sample>& measured, std::vector<Sample>& asked) {
  Forest forest(measured, asked);
  for (int tree = 0; tree < kTrees; ++tree) forest.add_tree();
  for (std::size_t i = 0; i < asked.size(); ++i) asked[i].costs = forest.expected_costs(i);
}

std::vector<Sample> imagine_samples(const std::vector<Sample>& measured, std::size_t count) {
  std::vector<Sample> imagined = imagine_shapes(measured, count);
  estimate_costs(measured, imagined);
  return imagined;
}

}  // namespace lockstep::benchmarks
