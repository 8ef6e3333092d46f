#include "benchmarks/tuner/options.h"

namespace lockstep::benchmarks {

Options::Options(const std::vector<Sample>& measured) {
  const std::size_t algorithms = measured.front().costs.size();
  std::vector<std::size_t> winners;
  for (std::size_t algorithm = 0; algorithm < algorithms; ++algorithm) {
    limits_.push_back(find_limit(measured, algorithm));
    options_.push_back({algorithm});
    if (std::ranges::any_of(measured, [&](const Sample& sample) { return sample.costs[algorithm] == 0; }))
      winners.push_back(algorithm);
  }
  for (const std::size_t first : winners) {
    for (const std::size_t second : winners) {
      if (first != second && limits_[first]) options_.push_back({first, limits_[first], second});
    }
  }
}

/// Of the thresholds that admit every shape that ran, the one that shuts out the most others.
std::optional<Options::Limit> Options::find_limit(const std::vector<Sample>& measured,
                                                  std::size_t algorithm) {
  std::optional<Limit> best;
  std::ptrdiff_t most_shut_out = 0;
  for (std::size_t feature = 0; feature < measured.front().features.size(); ++feature) {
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

Sample Options::priced(const Sample& sample) const {
  // An imagined shape has a cost for every algorithm, even past its limit.
  Costs costs = sample.costs;
  for (std::size_t algorithm = 0; algorithm < costs.size(); ++algorithm) {
    if (const auto& limit = limits_[algorithm]; limit && !limit->admits(sample))
      costs[algorithm] = std::max(costs[algorithm], kHopelessCost);
  }
  Sample priced{sample.features, Costs(size())};
  for (std::size_t i = 0; const Option& option : options_)
    priced.costs[i++] =
        costs[option.limit && !option.limit->admits(sample) ? option.past_limit : option.algorithm];
  return priced;
}

Tree Options::as_tree(std::size_t option) const {
  const auto& [algorithm, limit, past_limit] = options_[option];
  Tree within{.ranking = {algorithm}};
  if (!limit) return within;
  Tree tree{{within, Tree{.ranking = {past_limit}}}, limit->feature, limit->threshold};
  if (limit->runs_above) std::swap(tree.branches[0], tree.branches[1]);
  return tree;
}

}  // namespace lockstep::benchmarks
