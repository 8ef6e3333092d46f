#include "benchmarks/tuner/tuner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "benchmarks/tuner/imagined.h"
#include "harness/support/hash.h"

namespace lockstep::benchmarks {
namespace {

/// Further folds would cost time, and hardly change the figures.
constexpr std::size_t kEnoughUnseenShapes = 2000;

std::size_t fold_of(const TunedShape& shape, std::size_t folds) {
  const std::uint64_t hash =
      std::accumulate(shape.features.begin(), shape.features.end(), std::uint64_t{0}, harness::mix);
  return hash % folds;
}

/// As a policy would: an algorithm that cannot run a shape hands it to the next.
double slowdown_under(const TuningData& data, const Tree& tree, const TunedShape& shape) {
  for (const std::size_t algorithm : tree.leaf_for(shape.features).ranking) {
    if (shape.slowdowns[algorithm] != kUnusable && meets(data.needs[algorithm], shape.features))
      return shape.slowdowns[algorithm];
  }
  return kUnusable;
}

/// Cuts each ranking after the first algorithm that ran on every shape, and keeps one stand-in before that.
void shorten_rankings(Tree& tree, const std::vector<bool>& always_ran) {
  for (Tree& branch : tree.branches) shorten_rankings(branch, always_ran);
  const auto sure =
      std::ranges::find_if(tree.ranking, [&](std::size_t algorithm) { return always_ran[algorithm]; });
  if (sure == tree.ranking.end()) return;
  tree.ranking.erase(sure + 1, tree.ranking.end());
  if (tree.ranking.size() > 3) tree.ranking.erase(tree.ranking.begin() + 2, tree.ranking.end() - 1);
}

template <class Slowdown>
void add_loss(std::vector<TimeLost>& losses, const std::string& rule, const std::vector<TunedShape>& shapes,
              Slowdown slowdown_of) {
  TimeLost lost{rule};
  double logs = 0;
  for (const TunedShape& shape : shapes) {
    const double slowdown = slowdown_of(shape);
    if (slowdown == kUnusable) continue;
    ++lost.shapes;
    logs += std::log(slowdown);
    if (slowdown > kFarBehind) ++lost.far_behind;

    if (slowdown <= lost.worst) continue;
    lost.worst = slowdown;
    lost.worst_workload = shape.workload;
  }
  if (lost.shapes == 0) return;
  lost.mean = std::exp(logs / static_cast<double>(lost.shapes));
  losses.push_back(lost);
}

/// For each algorithm that is chosen, the closest other, if it ties.
std::vector<Tie> find_ties(const TuningData& data, const Tree& tree) {
  // In the logarithm. Timings differ by about this much from one process to the next.
  constexpr double kMeanGap = 0.02;
  constexpr double kWidestGap = 0.06;
  std::map<std::size_t, std::vector<const TunedShape*>> by_choice;
  for (const TunedShape& shape : data.shapes) {
    if (const auto chosen = chosen_for(data, tree, shape.features)) by_choice[*chosen].push_back(&shape);
  }
  std::vector<Tie> ties;
  for (const auto& [chosen, shapes] : by_choice) {
    std::optional<Tie> closest;
    for (std::size_t other = 0; other < data.algorithms.size(); ++other) {
      double mean = 0;
      bool is_close = other != chosen;
      for (const TunedShape* shape : shapes) {
        const double gap = std::log(shape->slowdowns[other] / shape->slowdowns[chosen]);
        mean += gap / static_cast<double>(shapes.size());
        is_close = is_close && std::abs(gap) <= kWidestGap;
      }
      if (is_close && std::abs(mean) < (closest ? std::abs(std::log(closest->ratio)) : kMeanGap))
        closest = {chosen, other, shapes.size(), std::exp(mean)};
    }
    if (closest) ties.push_back(*closest);
  }
  return ties;
}

}  // namespace

std::optional<std::size_t> chosen_for(const TuningData& data, const Tree& tree,
                                      std::span<const std::int64_t> features) {
  for (const std::size_t algorithm : tree.leaf_for(features).ranking) {
    if (meets(data.needs[algorithm], features)) return algorithm;
  }
  return std::nullopt;
}

TunedRule tune(const TuningData& data, std::size_t max_leaves, std::size_t folds) {
  const std::vector<Sample> scattered =
      scattered_shapes(data, shapes_to_imagine(data.shapes.size(), max_leaves) / 2);
  // The last tree is fitted to every shape. One that is not fitted has no ranking, and judges no shape.
  std::vector<Tree> trees(folds + 1);
#pragma omp parallel for schedule(dynamic)
  for (std::size_t left_out = 0; left_out <= folds; ++left_out) {
    if (left_out < folds && left_out * data.shapes.size() / folds >= kEnoughUnseenShapes) continue;
    std::vector<const TunedShape*> shapes;
    for (const TunedShape& shape : data.shapes) {
      if (fold_of(shape, folds) != left_out) shapes.push_back(&shape);
    }
    if (!shapes.empty()) trees[left_out] = fit_tree(data, shapes, scattered, max_leaves);
  }

  std::vector<bool> always_ran;
  for (std::size_t algorithm = 0; algorithm < data.algorithms.size(); ++algorithm) {
    always_ran.push_back(data.needs[algorithm].empty() &&
                         std::ranges::none_of(data.shapes, [&](const TunedShape& shape) {
                           return shape.slowdowns[algorithm] == kUnusable;
                         }));
  }
  for (Tree& tree : trees) shorten_rankings(tree, always_ran);

  TunedRule tuned{&data, trees.back(), {}, find_ties(data, trees.back())};
  add_loss(tuned.losses, "tuned, on unseen shapes", data.shapes, [&](const TunedShape& shape) {
    return slowdown_under(data, trees[fold_of(shape, folds)], shape);
  });
  add_loss(tuned.losses, "tuned, on its own shapes", data.shapes,
           [&](const TunedShape& shape) { return slowdown_under(data, tuned.tree, shape); });
  for (const std::string rule : {"auto", "classic"}) {
    add_loss(tuned.losses, rule == "auto" ? "current (auto)" : rule, data.shapes,
             [&](const TunedShape& shape) {
               return shape.rule_slowdowns.contains(rule) ? shape.rule_slowdowns.at(rule) : kUnusable;
             });
  }

  return tuned;
}

}  // namespace lockstep::benchmarks
