#include "benchmarks/tuner/needs.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <sstream>

#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;
using Shapes = std::vector<const TunedShape*>;

PolicyCondition parse_need(const std::string& op, const std::string& word) {
  const std::vector<std::string>& names = feature_names(op);
  const std::size_t end = word.find_first_of("<>%");
  PolicyCondition need{static_cast<std::size_t>(
      std::ranges::find(names, lower_case(word.substr(0, end)), lower_case) - names.begin())};
  const auto reads = [&](std::string_view before, std::int64_t& number, std::string_view after) {
    if (need.feature == names.size() || end == std::string::npos || !word.substr(end).starts_with(before))
      return false;
    const auto [rest, error] =
        std::from_chars(word.data() + end + before.size(), word.data() + word.size(), number);
    return error == std::errc{} && rest == after;
  };
  if (reads("<=", need.max, "") || reads(">=", need.min, "") ||
      (reads("%", need.multiple_of, "==0") && need.multiple_of > 0))
    return need;
  throw BadInput("needs has \"{}\", which is not like cols<=4096, cols>=2 or cols%4==0 for a feature of {}",
                 printable(word), op);
}

template <class Test>
Shapes shapes_where(const TuningData& data, Test test) {
  Shapes found;
  for (const TunedShape& shape : data.shapes) {
    if (test(shape)) found.push_back(&shape);
  }
  return found;
}

/// The narrowest range, and the greatest divisor, that all the shapes have.
PolicyCondition common_to(const Shapes& shapes, std::size_t feature) {
  const std::int64_t first = shapes.front()->features[feature];
  PolicyCondition common{feature, first, first, 0};
  for (const TunedShape* shape : shapes) {
    const std::int64_t value = shape->features[feature];
    common = {feature, std::min(common.min, value), std::max(common.max, value),
              std::gcd(common.multiple_of, value)};
  }
  common.multiple_of = std::max<std::int64_t>(common.multiple_of, 1);
  return common;
}

std::vector<PolicyCondition> all_common_to(const Shapes& shapes, const std::string& op) {
  std::vector<PolicyCondition> all;
  for (std::size_t feature = 0; !shapes.empty() && feature < feature_names(op).size(); ++feature) {
    all.push_back(common_to(shapes, feature));
  }
  return all;
}

std::ptrdiff_t count_failing(const Shapes& shapes, const PolicyCondition& condition) {
  return std::ranges::count_if(shapes,
                               [&](const TunedShape* shape) { return !condition.holds(shape->features); });
}

/// Explains the refusals by as few conditions as it can. A range wins a tie, as on a grid of powers of two,
/// and is left for the tree to follow.
void add_divisors_of_refusals(Needs& needs, const Shapes& ran, Shapes refused, const std::string& op) {
  std::vector<PolicyCondition> candidates;
  const std::vector<PolicyCondition> common = all_common_to(ran, op);
  for (const PolicyCondition& of : common)
    candidates.insert(candidates.end(), {{.feature = of.feature, .max = of.max}, {of.feature, of.min}});
  for (const PolicyCondition& of : common)
    candidates.push_back({.feature = of.feature, .multiple_of = of.multiple_of});

  while (!candidates.empty()) {
    const PolicyCondition best = *std::ranges::max_element(
        candidates, {}, [&](const PolicyCondition& candidate) { return count_failing(refused, candidate); });
    if (std::erase_if(refused, [&](const TunedShape* shape) { return !best.holds(shape->features); }) == 0)
      return;
    if (best.multiple_of > 1) needs.push_back(best);
  }
}

/// A divisor that the shapes which an algorithm clearly wins would hardly all have by chance.
std::optional<Divisor> divisor_of_wins(const TuningData& data, std::size_t algorithm) {
  constexpr double kClearLead = 1.1;
  double least_chance = 0.01;
  const Shapes wins = shapes_where(data, [&](const TunedShape& shape) {
    const auto is_close = [](double slowdown) { return slowdown < kClearLead; };
    return shape.slowdowns[algorithm] == 1 && std::ranges::count_if(shape.slowdowns, is_close) == 1;
  });
  std::optional<Divisor> best;
  for (const PolicyCondition& common : all_common_to(wins, data.op)) {
    const Shapes in_range = shapes_where(data, [&](const TunedShape& shape) {
      return PolicyCondition{common.feature, common.min, common.max}.holds(shape.features);
    });
    const double share =
        1 - static_cast<double>(count_failing(in_range, common)) / static_cast<double>(in_range.size());
    if (const double chance = std::pow(share, static_cast<double>(wins.size())); chance < least_chance)
      std::tie(least_chance, best) = std::pair(chance, Divisor{common.feature, common.multiple_of});
  }
  return best;
}

/// Returns the position of the feature that stands for it.
std::size_t add_divisor(TuningData& data, const Divisor& divisor) {
  const auto place =
      static_cast<std::size_t>(std::ranges::find(data.divisors, divisor) - data.divisors.begin());
  if (place == data.divisors.size()) data.divisors.push_back(divisor);
  return feature_names(data.op).size() + place;
}

}  // namespace

void learn_needs(TuningData& data, const std::vector<std::string>& stated) {
  for (std::size_t algorithm = 0; algorithm < data.algorithms.size(); ++algorithm) {
    const auto runs = [&](const TunedShape& shape) { return shape.slowdowns[algorithm] != kUnusable; };
    const Shapes ran = shapes_where(data, runs);
    Needs& needs = data.needs[algorithm];
    std::istringstream words(stated[algorithm]);
    for (std::string word; words >> word;) {
      // A limit on two sizes together looks like one on each, until another shape disproves that.
      if (const PolicyCondition need = parse_need(data.op, word); count_failing(ran, need) == 0)
        needs.push_back(need);
    }
    const auto is_unexplained = [&](const TunedShape& shape) {
      return !runs(shape) && meets(needs, shape.features);
    };
    add_divisors_of_refusals(needs, ran, shapes_where(data, is_unexplained), data.op);
    if (const auto divisor = divisor_of_wins(data, algorithm)) add_divisor(data, *divisor);
    for (PolicyCondition& need : needs) {
      if (need.multiple_of > 1)
        need = {.feature = add_divisor(data, {need.feature, need.multiple_of}), .max = 0};
    }
  }
  for (TunedShape& shape : data.shapes) shape.features = data.extended(shape.features);
}

}  // namespace lockstep::benchmarks
