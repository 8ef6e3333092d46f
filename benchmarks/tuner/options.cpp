#include "benchmarks/tuner/options.h"

namespace lockstep::benchmarks {

Options::Options(const std::vector<Sample>& measured, std::vector<Needs> needs) : needs_(std::move(needs)) {
  const std::size_t algorithms = measured.front().costs.size();
  std::vector<std::size_t> winners;
  for (std::size_t algorithm = 0; algorithm < algorithms; ++algorithm) {
    limits_.push_back(find_limit(measured, algorithm));
    options_.push_back({algorithm});
    if (std::ranges::any_of(measured, [&](const Sample& sample) { return sample.costs[algorithm] == 0; }))
      winners.push_back(algorithm);
  }
  for (const std::size_t first : winners) {
    if (std::ranges::all_of(measured, [&](const Sample& sample) { return admits(first, sample); })) continue;
    for (const std::size_t second : winners) {
      if (first != second) options_.push_back({first, second});
    }
  }
}

/// Of the thresholds that admit every shape that ran, the one that shuts out the most others.
std::optional<Options::Limit> Options::find_limit(std::vector<Sample> measured, std::size_t algorithm) const {
  const std::size_t features = measured.front().features.size();
  std::erase_if(measured, [&](const Sample& sample) { return !meets(needs_[algorithm], sample.features); });
  std::optional<Limit> best;
  std::ptrdiff_t most_shut_out = 0;
  for (std::size_t feature = 0; feature < features; ++feature) {
    std::vector<std::int64_t> ran;
    for (const Sample& sample : measured) {
      if (sample.costs[algorithm] < kUnusableCost) ran.push_back(sample.features[feature]);
    }
    if (ran.empty()) return std::nullopt;
    const auto [least, most] = std::ranges::minmax(ran);
    for (const Limit& limit : {Limit{feature, most, false}, Limit{feature, least - 1, true}}) {
      const auto shut_out =
          std::ranges::count_if(measured, [&](const Sample& sample) { return !limit.admits(sample); });
      if (shut_out <= most_shut_out) continue;
      best = limit;
      most_shut_out = shut_out;
    }
  }
  return best;
}

bool Options::admits(std::size_t algorithm, const Sample& sample) const {
  const std::optional<Limit>& limit = limits_[algorithm];
  return meets(needs_[algorithm], sample.features) && (!limit || limit->admits(sample));
}

const Needs& Options::needs_at(std::size_t option, const Sample& sample) const {
  const auto& [algorithm, stand_in] = options_[option];
  return needs_[stand_in && !admits(algorithm, sample) ? *stand_in : algorithm];
}

Sample Options::priced(const Sample& sample) const {
  // An imagined shape has a cost for every algorithm, even past its limit.
  Costs costs = sample.costs;
  for (std::size_t algorithm = 0; algorithm < costs.size(); ++algorithm) {
    if (!admits(algorithm, sample)) costs[algorithm] = std::max(costs[algorithm], kHopelessCost);
  }
  Sample priced{sample.features, Costs(size())};
  for (std::size_t i = 0; const auto& [algorithm, stand_in] : options_)
    priced.costs[i++] = costs[stand_in && !admits(algorithm, sample) ? *stand_in : algorithm];
  return priced;
}

Tree Options::as_tree(std::size_t option) const {
  const auto& [algorithm, stand_in] = options_[option];
  Tree within{.ranking = {algorithm}};
  if (!stand_in) return within;
  if (!needs_[algorithm].empty()) within.ranking.push_back(*stand_in);
  const std::optional<Limit>& limit = limits_[algorithm];
  if (!limit) return within;
  Tree tree{{within, Tree{.ranking = {*stand_in}}}, limit->feature, limit->threshold};
  if (limit->runs_above) std::swap(tree.branches[0], tree.branches[1]);
  return tree;
}

}  // namespace lockstep::benchmarks
