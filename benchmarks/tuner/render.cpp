#include "benchmarks/tuner/render.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "benchmarks/tuner/choices.h"
#include "harness/support/json.h"
#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

std::string readable_leaf(const TuningData& data, const std::vector<Choice>& choices) {
  std::string text;
  for (const auto& [algorithm, guards] : choices) {
    text += " " + printable(data.algorithms[algorithm]);
    if (guards.empty()) return text;
    std::vector<std::string> tests;
    for (const PolicyCondition& guard : guards) tests.push_back(data.text_of(guard));
    text += fmt::format(" where {}, else", fmt::join(tests, " and "));
  }
  return text + " nothing";
}

std::string readable_tree(const TuningData& data, const Tree& node, Region region,
                          const std::string& indent) {
  if (node.is_leaf()) return readable_leaf(data, region.choices(node));
  std::string text;
  const Tree* rest = &node;
  for (; !rest->is_leaf(); region = region.beyond(*rest, 1), rest = &rest->branches[1]) {
    text +=
        fmt::format("\n{}{}if {}:{}", indent, rest == &node ? "" : "else ", data.text_of(rest->condition()),
                    readable_tree(data, rest->branches[0], region.beyond(*rest, 0), indent + "  "));
  }
  return fmt::format("{}\n{}else:{}", text, indent, readable_tree(data, *rest, region, indent));
}

/// A policy has one condition a feature.
std::vector<PolicyCondition> with(std::vector<PolicyCondition> conditions, const PolicyCondition& more) {
  const auto same = std::ranges::find(conditions, more.feature, &PolicyCondition::feature);
  if (same == conditions.end()) {
    conditions.push_back(more);
  } else {
    *same = {more.feature, std::max(same->min, more.min), std::min(same->max, more.max),
             std::lcm(same->multiple_of, more.multiple_of)};
  }
  return conditions;
}

/// Rules are tried in order, and a leaf's last one runs if any can. So a second branch needs no condition of
/// its own.
void add_rules(const TuningData& data, const Tree& node, const std::vector<PolicyCondition>& conditions,
               std::vector<PolicyRule>& rules) {
  for (const std::size_t algorithm : node.ranking) {
    PolicyRule rule{data.algorithms[algorithm], conditions};
    for (const PolicyCondition& need : data.needs[algorithm])
      rule.conditions = with(rule.conditions, data.in_a_policy(need));
    if (std::ranges::all_of(rule.conditions, [](const auto& range) { return range.min <= range.max; }))
      rules.push_back(rule);
  }
  if (node.is_leaf()) return;
  add_rules(data, node.branches[0], with(conditions, data.in_a_policy(node.condition())), rules);
  add_rules(data, node.branches[1], conditions, rules);
}

}  // namespace

std::string readable(const TunedRule& tuned) {
  const TuningData& data = *tuned.data;
  std::string text = fmt::format("{}, from {} shapes:{}\n", data.op, data.shapes.size(),
                                 readable_tree(data, tuned.tree, Region(data), "  "));
  for (const std::string& algorithm : data.distrusted)
    text += fmt::format("  {} is left out: it was wrong, crashed or hung\n", printable(algorithm));
  for (const Tie& tie : tuned.ties) {
    text +=
        fmt::format("  {} ties with {} on its {} shapes: {:+.1f}%\n", printable(data.algorithms[tie.chosen]),
                    printable(data.algorithms[tie.other]), tie.shapes, 100 * (tie.ratio - 1));
  }
  text += fmt::format("\n  {:<28} {:>7} {:>9} {:>9} {:>9}\n", "time lost to the best", "shapes", "mean",
                      fmt::format("past {:.0f}%", 100 * (kFarBehind - 1)), "worst");
  for (const TimeLost& lost : tuned.losses) {
    text += fmt::format("  {:<28} {:>7} {:>8.1f}% {:>9} {:>8.1f}%  {}\n", lost.rule, lost.shapes,
                        100 * (lost.mean - 1), lost.far_behind, 100 * (lost.worst - 1),
                        printable(lost.worst_workload));
  }
  return text;
}

std::string as_json(const std::vector<TunedRule>& rules, const PolicyFile& policy) {
  Json by_op = Json::object();
  for (const TunedRule& tuned : rules) {
    const TuningData& data = *tuned.data;
    Json losses = Json::object();
    for (const TimeLost& lost : tuned.losses) {
      losses[lost.rule] = {{"shapes", lost.shapes},
                           {"mean", lost.mean - 1},
                           {"worst", lost.worst - 1},
                           {"worst_workload", lost.worst_workload}};
    }
    Json ties = Json::array();
    for (const Tie& tie : tuned.ties) {
      ties.push_back({{"chosen", data.algorithms[tie.chosen]},
                      {"other", data.algorithms[tie.other]},
                      {"shapes", tie.shapes},
                      {"change", tie.ratio - 1}});
    }
    by_op[data.op] = {
        {"shapes", data.shapes.size()}, {"losses", losses}, {"ties", ties}, {"left_out", data.distrusted}};
  }
  return to_line({{"implementation", policy.implementation}, {"device", policy.device}, {"rules", by_op}}) +
         "\n";
}

std::vector<PolicyRule> policy_rules(const TunedRule& tuned) {
  std::vector<PolicyRule> rules;
  add_rules(*tuned.data, tuned.tree, {}, rules);
  return rules;
}

}  // namespace lockstep::benchmarks
