// No tree is kept: the shapes in question go down each one as it grows.
#include "benchmarks/tuner/boosting.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace lockstep::benchmarks {
namespace {

constexpr int kRounds = 80;
constexpr float kLearningRate = 0.15F;
constexpr int kMaxDepth = 8;
/// With fewer shapes than this, each stands for a wide range, and may have a leaf to itself.
constexpr std::size_t kFewShapes = 64;
/// Timings differ by this much from run to run, so smaller residuals are not worth a split.
constexpr float kNoise = 0.01F;

class Booster {
 public:
  Booster(std::vector<Observation> known, std::span<const Point> asked, Draws& draws)
      : residuals_(std::move(known)),
        asked_(asked),
        places_(asked.size()),
        estimates_(asked.size()),
        draws_(&draws) {
    std::iota(places_.begin(), places_.end(), 0);
  }

  std::vector<float> run() && {
    settle(residuals_, places_, 1);
    for (int round = 0; round < kRounds; ++round) descend(residuals_, places_, 0);
    return std::move(estimates_);
  }

 private:
  using Known = std::span<Observation>;
  using Places = std::span<std::uint32_t>;

  struct Cut {
    std::size_t feature;
    float threshold;

    [[nodiscard]] bool admits(const Point& point) const { return point[feature] <= threshold; }
  };

  /// As std::partition, but in the same order with every standard library, and with no branch to mispredict.
  template <class T, class Predicate>
  static std::size_t move_to_front(std::span<T> items, Predicate belongs) {
    std::size_t count = 0;
    for (T& item : items) {
      const bool in_front = belongs(item);
      std::swap(item, items[count]);
      count += in_front ? 1 : 0;
    }
    return count;
  }

  void descend(Known known, Places places, int depth) {
    const std::optional<Cut> cut = depth < kMaxDepth ? best_cut(known) : std::nullopt;
    if (!cut) return settle(known, places, kLearningRate);
    const std::size_t known_below =
        move_to_front(known, [&](const Observation& one) { return cut->admits(one.point); });
    const std::size_t places_below =
        move_to_front(places, [&](std::uint32_t place) { return cut->admits(asked_[place]); });
    descend(known.first(known_below), places.first(places_below), depth + 1);
    descend(known.subspan(known_below), places.subspan(places_below), depth + 1);
  }

  /// Moves a share of the mean residual into the estimates.
  void settle(Known known, Places places, float share) {
    float total = 0;
    for (const Observation& one : known) total += one.value;
    const float step = share * total / static_cast<float>(known.size());
    for (Observation& one : known) one.value -= step;
    for (const std::uint32_t place : places) estimates_[place] += step;
  }

  /// Kernels change their ways just past powers of two, so half of the thresholds lie there.
  float draw_threshold(float lowest, float highest) {
    if (lowest == highest) return highest;
    const auto threshold = static_cast<float>(draws_->between(lowest, highest));
    const float power = std::round(threshold);
    return power >= lowest && power < highest && draws_->below(2) == 0 ? power : threshold;
  }

  /// Of one random threshold for each feature, the one that leaves the least variance.
  std::optional<Cut> best_cut(Known known) {
    const auto count = static_cast<float>(known.size());
    if (count < 2 * least_per_leaf_) return std::nullopt;
    Observation lowest = known.front();
    Observation highest = lowest;
    float total = 0;
    for (const Observation& one : known) {
      for (std::size_t i = 0; i < one.point.size(); ++i) {
        lowest.point[i] = std::min(lowest.point[i], one.point[i]);
        highest.point[i] = std::max(highest.point[i], one.point[i]);
      }
      lowest.value = std::min(lowest.value, one.value);
      highest.value = std::max(highest.value, one.value);
      total += one.value;
    }
    if (highest.value - lowest.value < kNoise) return std::nullopt;

    Point thresholds{};
    for (std::size_t i = 0; i < thresholds.size(); ++i)
      thresholds[i] = draw_threshold(lowest.point[i], highest.point[i]);
    Point counts_below{};
    Point totals_below{};
    for (const Observation& one : known) {
      for (std::size_t i = 0; i < thresholds.size(); ++i) {
        const float is_below = one.point[i] <= thresholds[i] ? 1 : 0;
        counts_below[i] += is_below;
        totals_below[i] += is_below * one.value;
      }
    }

    std::optional<Cut> best;
    float best_merit = -1;
    for (std::size_t i = 0; i < thresholds.size(); ++i) {
      const float count_above = count - counts_below[i];
      const float total_above = total - totals_below[i];
      if (std::min(counts_below[i], count_above) < least_per_leaf_) continue;
      const float merit =
          totals_below[i] * totals_below[i] / counts_below[i] + total_above * total_above / count_above;
      if (merit <= best_merit) continue;
      best = {i, thresholds[i]};
      best_merit = merit;
    }
    return best;
  }

  std::vector<Observation> residuals_;
  float least_per_leaf_ = residuals_.size() < kFewShapes ? 1 : 2;
  std::span<const Point> asked_;
  std::vector<std::uint32_t> places_;
  std::vector<float> estimates_;
  Draws* draws_;
};

}  // namespace

Point point_of(std::span<const std::int64_t> features) {
  Point point{};
  for (std::size_t i = 0; i < features.size(); ++i)
    point.at(i) = static_cast<float>(std::log2(std::max(static_cast<double>(features[i]), 0.5)));
  return point;
}

std::vector<float> boosted_estimates(std::vector<Observation> known, std::span<const Point> asked,
                                     Draws& draws) {
  return Booster(std::move(known), asked, draws).run();
}

}  // namespace lockstep::benchmarks
