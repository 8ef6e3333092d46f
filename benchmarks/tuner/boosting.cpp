#include "benchmarks/tuner/boosting.h"

#include <algorithm>
#include <optional>

namespace lockstep::benchmarks {
namespace {

constexpr int kQuickRounds = 70;
constexpr int kThoroughRounds = 120;
constexpr float kLearningRate = 0.15F;
constexpr std::size_t kDepth = 7;
constexpr std::size_t kLeaves = std::size_t{1} << kDepth;
constexpr std::size_t kMostTries = 8;
/// With fewer shapes than this, each stands for a wide range, and may have a leaf to itself.
constexpr std::size_t kFewShapes = 64;
/// Timings differ by this much from run to run, so smaller residuals are not worth a split.
constexpr float kNoise = 0.01F;

struct Cut {
  std::uint32_t feature = 0;
  float threshold = 0;

  [[nodiscard]] bool admits(const Point& point) const { return point[feature] <= threshold; }
};

/// A complete tree, whose node n has the children 2n and 2n + 1. The root is 1.
struct Correction {
  std::array<Cut, kLeaves> cuts{};
  std::array<float, kLeaves> steps{};
};

/// Points go down a tree side by side, so that none waits for its own loads.
void add_corrections(std::span<const Correction> corrections, std::span<const Point> points,
                     std::span<float> estimates) {
  constexpr std::size_t kTogether = 128;
  for (std::size_t first = 0; first < points.size(); first += kTogether) {
    const std::size_t count = std::min(kTogether, points.size() - first);
    for (const Correction& correction : corrections) {
      std::array<std::uint32_t, kTogether> nodes{};
      nodes.fill(1);
      for (std::size_t level = 0; level < kDepth; ++level) {
        for (std::size_t i = 0; i < count; ++i)
          nodes[i] = 2 * nodes[i] + (correction.cuts[nodes[i]].admits(points[first + i]) ? 0 : 1);
      }
      for (std::size_t i = 0; i < count; ++i) estimates[first + i] += correction.steps[nodes[i] - kLeaves];
    }
  }
}

class Booster {
 public:
  Booster(std::vector<Observation> known, std::size_t tries, Draws& draws)
      : residuals_(std::move(known)), tries_(tries), draws_(&draws) {}

  std::vector<Correction> fit() && {
    std::vector<Correction> corrections(1);
    corrections.front().steps.fill(settle(residuals_, 1));
    const int rounds = tries_ > 1 ? kThoroughRounds : kQuickRounds;
    for (int round = 0; round < rounds && !range_of(residuals_).is_flat(); ++round)
      descend(corrections.emplace_back(), 1, kLeaves, residuals_);
    return corrections;
  }

 private:
  using Known = std::span<Observation>;

  struct Range {
    Observation lowest;
    Observation highest;
    float total = 0;

    [[nodiscard]] bool is_flat() const { return highest.value - lowest.value < kNoise; }
  };

  static Range range_of(Known known) {
    Range range{known.front(), known.front()};
    for (const Observation& one : known) {
      for (std::size_t i = 0; i < one.point.size(); ++i) {
        range.lowest.point[i] = std::min(range.lowest.point[i], one.point[i]);
        range.highest.point[i] = std::max(range.highest.point[i], one.point[i]);
      }
      range.lowest.value = std::min(range.lowest.value, one.value);
      range.highest.value = std::max(range.highest.value, one.value);
      range.total += one.value;
    }
    return range;
  }

  /// As std::partition, but in the same order with every standard library, and with no branch to mispredict.
  static std::size_t move_to_front(Known known, const Cut& cut) {
    std::size_t count = 0;
    for (Observation& one : known) {
      const bool in_front = cut.admits(one.point);
      std::swap(one, known[count]);
      count += in_front ? 1 : 0;
    }
    return count;
  }

  /// `leaves` is how many lie under the node.
  void descend(Correction& correction, std::size_t node, std::size_t leaves, Known known) {
    const std::optional<Cut> cut = leaves > 1 ? best_cut(known) : std::nullopt;
    if (!cut) {
      std::ranges::fill(std::span(correction.steps).subspan(node * leaves - kLeaves, leaves),
                        settle(known, kLearningRate));
      return;
    }
    correction.cuts[node] = *cut;
    const std::size_t below = move_to_front(known, *cut);
    descend(correction, 2 * node, leaves / 2, known.first(below));
    descend(correction, 2 * node + 1, leaves / 2, known.subspan(below));
  }

  /// Takes a share of their mean out of the residuals, and returns it.
  static float settle(Known known, float share) {
    float total = 0;
    for (const Observation& one : known) total += one.value;
    const float step = share * total / static_cast<float>(known.size());
    for (Observation& one : known) one.value -= step;
    return step;
  }

  /// Kernels change their ways just past powers of two, so half of the thresholds lie there.
  float draw_threshold(float lowest, float highest) {
    if (lowest == highest) return highest;
    const auto threshold = static_cast<float>(draws_->between(lowest, highest));
    const float power = std::round(threshold);
    return power >= lowest && power < highest && draws_->below(2) == 0 ? power : threshold;
  }

  Point draw_thresholds(const Point& one_end, const Point& other_end) {
    Point thresholds{};
    for (std::size_t i = 0; i < thresholds.size(); ++i)
      thresholds[i] = draw_threshold(std::min(one_end[i], other_end[i]), std::max(one_end[i], other_end[i]));
    return thresholds;
  }

  /// Of a few random thresholds for each feature, the one that leaves the least variance.
  std::optional<Cut> best_cut(Known known) {
    const auto count = static_cast<float>(known.size());
    if (count < 2 * least_per_leaf_) return std::nullopt;
    const Range range = range_of(known);
    if (range.is_flat()) return std::nullopt;

    std::optional<Cut> best;
    float best_merit = -1;
    for (std::size_t attempt = 0; attempt < tries_; ++attempt) {
      // Every other try lies between two observations, and so where they crowd.
      const Point& one_end = attempt % 2 == 0 ? range.lowest.point : known[draws_->below(known.size())].point;
      const Point& other_end =
          attempt % 2 == 0 ? range.highest.point : known[draws_->below(known.size())].point;
      const Point thresholds = draw_thresholds(one_end, other_end);
      Point counts_below{};
      Point totals_below{};
      for (const Observation& one : known) {
        for (std::size_t i = 0; i < thresholds.size(); ++i) {
          const float is_below = one.point[i] <= thresholds[i] ? 1 : 0;
          counts_below[i] += is_below;
          totals_below[i] += is_below * one.value;
        }
      }
      for (std::uint32_t i = 0; i < thresholds.size(); ++i) {
        const float count_above = count - counts_below[i];
        const float total_above = range.total - totals_below[i];
        if (std::min(counts_below[i], count_above) < least_per_leaf_) continue;
        const float merit =
            totals_below[i] * totals_below[i] / counts_below[i] + total_above * total_above / count_above;
        if (merit <= best_merit) continue;
        best = {i, thresholds[i]};
        best_merit = merit;
      }
    }
    return best;
  }

  std::vector<Observation> residuals_;
  float least_per_leaf_ = residuals_.size() < kFewShapes ? 1 : 2;
  std::size_t tries_;
  Draws* draws_;
};

}  // namespace

float logarithm_of(std::int64_t feature) {
  return static_cast<float>(std::log2(std::max(static_cast<double>(feature), 0.5)));
}

Point point_of(std::span<const std::int64_t> features) {
  Point point{};
  std::ranges::transform(features.first(std::min(features.size(), point.size())), point.begin(),
                         logarithm_of);
  return point;
}

std::vector<float> boosted_estimates(std::vector<Observation> known, std::span<const Point> asked,
                                     Draws& draws) {
  // More tries and rounds fit more closely, and are made where answering takes far longer anyway.
  const std::size_t tries = std::clamp<std::size_t>(asked.size() / known.size() / 8, 1, kMostTries);
  std::vector<float> estimates(asked.size());
  add_corrections(Booster(std::move(known), tries, draws).fit(), asked, estimates);
  return estimates;
}

}  // namespace lockstep::benchmarks
