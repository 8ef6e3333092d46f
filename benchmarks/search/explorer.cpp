// A configuration costs its compiling once, whatever the number of shapes. So all shapes share one search:
// the next tries are those whose expected improvement (Jones, Schonlau and Welch, 1998), summed over the
// shapes, is greatest.
#include "benchmarks/search/explorer.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "harness/support/hash.h"

namespace lockstep::benchmarks {
namespace {

constexpr std::size_t kFirstBatch = 16;
constexpr std::size_t kBatch = 8;
/// Only so that progress shows.
constexpr std::size_t kExhaustiveBatch = 128;
constexpr std::size_t kMostFinalists = 16;
/// In the logarithm. How much further behind a configuration is would only distract the model.
constexpr double kGreatestLoss = 1.5;
/// What one more finalist must save on the mean shape.
constexpr double kLeastGain = 0.002;
/// A shape is skipped if the guess lies this many deviations behind the best time.
constexpr double kHopelessDeviations = 2.5;
/// The power of the likeness by which two tries count as one.
constexpr double kSharpness = 8;

/// Below a loss of 0.
double expected_improvement(const Guess& guess) {
  const double z = -guess.mean / guess.deviation;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return guess.deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
}

/// Running a shape at all outweighs any gain in time.
double loss_of(const Surrogate::Known& losses, std::size_t configuration) {
  return losses.contains(configuration) ? losses.at(configuration) : 2 * kGreatestLoss;
}

}  // namespace

std::size_t usual_tries(std::size_t configurations) {
  return std::clamp<std::size_t>(configurations / 7, 2 * kFirstBatch, 200);
}

Explorer::Explorer(const std::vector<std::string>& configurations, std::size_t shapes, std::size_t tries,
                   std::size_t compilers)
    : surrogate_(coordinates_of(configurations)),
      configurations_(configurations.size()),
      tries_(tries),
      batch_size_(std::clamp(compilers, kBatch, kFirstBatch)),
      times_(shapes) {}

void Explorer::record(std::size_t configuration, std::size_t shape, double microseconds) {
  times_[shape][configuration] = microseconds;
}

void Explorer::rule_out(std::size_t configuration) {
  ruled_out_.insert(configuration);
}

bool Explorer::is_open(std::size_t configuration, std::size_t shape) const {
  return !times_[shape].contains(configuration);
}

std::vector<std::size_t> Explorer::untried() const {
  std::vector<std::size_t> left;
  for (std::size_t configuration = 0; configuration < configurations_; ++configuration) {
    const auto has_room = [&](const auto& times) { return !times.contains(configuration); };
    if (!tried_.contains(configuration) && std::ranges::any_of(times_, has_room))
      left.push_back(configuration);
  }
  return left;
}

double Explorer::best_time(std::size_t shape) const {
  double best = kNever;
  for (const auto& [configuration, time] : times_[shape]) {
    if (!is_ruled_out(configuration)) best = std::min(best, time);
  }
  return best;
}

std::vector<Surrogate::Known> Explorer::losses() const {
  std::vector<Surrogate::Known> all(times_.size());
  for (std::size_t shape = 0; shape < all.size(); ++shape) {
    const double best = best_time(shape);
    for (const auto& [configuration, time] : times_[shape]) {
      if (time != kNever && !is_ruled_out(configuration))
        all[shape][configuration] = std::min(std::log(time / best), kGreatestLoss);
    }
  }
  return all;
}

Explorer::Batch Explorer::on_all_shapes(const std::vector<std::size_t>& configurations) const {
  Batch batch;
  for (const std::size_t configuration : configurations) {
    for (std::size_t shape = 0; shape < times_.size(); ++shape) {
      if (is_open(configuration, shape)) batch[configuration].insert(shape);
    }
  }
  return batch;
}

/// Each stands for as many as possible of those that the earlier ones do not. Corners, which compile slowly
/// and seldom win, come late.
Explorer::Batch Explorer::spread_out(std::size_t count) const {
  constexpr std::size_t kEnoughCandidates = 600;
  std::vector<std::size_t> left = untried();
  std::erase_if(left, [stride = 1 + left.size() / kEnoughCandidates](std::size_t configuration) {
    return harness::mix(configuration, 0) % stride != 0;
  });
  std::vector<double> covered(left.size());
  std::vector<std::size_t> chosen;
  while (chosen.size() < std::min(count, left.size())) {
    chosen.push_back(std::ranges::max(left, {}, [&](std::size_t candidate) {
      double gain = 0;
      for (std::size_t i = 0; i < left.size(); ++i)
        gain += std::max(surrogate_.likeness(candidate, left[i]) - covered[i], 0.0);
      return gain;
    }));
    for (std::size_t i = 0; i < left.size(); ++i)
      covered[i] = std::max(covered[i], surrogate_.likeness(chosen.back(), left[i]));
  }
  return on_all_shapes(chosen);
}

Explorer::Batch Explorer::most_promising(std::size_t count) {
  const std::vector<Surrogate::Known> known = losses();
  surrogate_.fit(known);
  std::vector<std::vector<Guess>> guesses;
  for (const Surrogate::Known& of_shape : known) guesses.push_back(surrogate_.guesses(of_shape));

  std::map<std::size_t, std::vector<double>> promises;
  for (const std::size_t configuration : untried()) {
    for (std::size_t shape = 0; shape < times_.size(); ++shape)
      promises[configuration].push_back(
          is_open(configuration, shape) ? expected_improvement(guesses[shape][configuration]) : 0);
  }
  // What resembles a try that is already in the batch, or one that was wrong, promises less.
  const auto discount = [&](std::size_t taken) {
    for (auto& [other, by_shape] : promises) {
      const double share = 1 - std::pow(surrogate_.likeness(taken, other), kSharpness);
      for (double& promise : by_shape) promise *= share;
    }
  };
  for (const std::size_t wrong : ruled_out_) discount(wrong);

  Batch batch;
  while (batch.size() < count && !promises.empty()) {
    const std::size_t next = std::ranges::max_element(promises, {}, [](const auto& entry) {
                               return std::reduce(entry.second.begin(), entry.second.end());
                             })->first;
    std::set<std::size_t>& shapes = batch[next];
    for (std::size_t shape = 0; shape < times_.size(); ++shape) {
      const Guess& guess = guesses[shape][next];
      if (is_open(next, shape) && guess.mean < kHopelessDeviations * guess.deviation) shapes.insert(shape);
    }
    promises.erase(next);
    discount(next);
  }
  return batch;
}

Explorer::Batch Explorer::next_batch() {
  // So that a kernel that is always wrong does not go through its whole space.
  const std::size_t allowed = tries_ + std::min(ruled_out_.size(), tries_);
  const std::size_t left = allowed - std::min(tried_.size(), allowed);
  Batch batch;
  if (left >= untried().size()) {
    std::vector<std::size_t> next = untried();
    next.resize(std::min(next.size(), kExhaustiveBatch));
    batch = on_all_shapes(next);
  } else if (left > 0) {
    batch = tried_.empty() ? spread_out(std::min(left, kFirstBatch))
                           : most_promising(std::min(left, batch_size_));
  }
  for (const auto& [configuration, shapes] : batch) tried_.insert(configuration);
  return batch;
}

std::vector<std::size_t> Explorer::ranking() const {
  const std::vector<Surrogate::Known> all = losses();
  std::map<std::size_t, double> totals;
  for (const Surrogate::Known& of_shape : all) {
    for (const auto& [configuration, loss] : of_shape) totals[configuration] = 0;
  }
  std::vector<std::size_t> ranked;
  for (auto& [configuration, total] : totals) {
    for (const Surrogate::Known& of_shape : all) total += loss_of(of_shape, configuration);
    ranked.push_back(configuration);
  }
  std::ranges::stable_sort(ranked, {}, [&](std::size_t configuration) { return totals[configuration]; });
  return ranked;
}

std::vector<std::size_t> Explorer::finalists() const {
  const std::vector<Surrogate::Known> all = losses();
  std::vector<double> lost(all.size(), 2 * kGreatestLoss);
  const auto gain_of = [&](std::size_t configuration) {
    double gain = 0;
    for (std::size_t shape = 0; shape < all.size(); ++shape)
      gain += std::max(lost[shape] - loss_of(all[shape], configuration), 0.0);
    return gain / static_cast<double>(all.size());
  };
  std::vector<std::size_t> left = ranking();
  std::vector<std::size_t> chosen;
  while (!left.empty() && chosen.size() < kMostFinalists) {
    const auto next = std::ranges::max_element(left, {}, gain_of);
    // A runner-up shows by how much a sole winner wins.
    if (chosen.size() >= 2 && gain_of(*next) < kLeastGain) break;
    for (std::size_t shape = 0; shape < all.size(); ++shape)
      lost[shape] = std::min(lost[shape], loss_of(all[shape], *next));
    chosen.push_back(*next);
    left.erase(next);
  }
  return chosen;
}

}  // namespace lockstep::benchmarks
