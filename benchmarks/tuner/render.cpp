#include "benchmarks/tuner/render.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "harness/model/registry.h"
#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

/// Users' names stay text, in a literal and in a comment.
std::string cpp_literal(const std::string& text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + "\"";
}

std::string condition_text(const TuningData& data, const Tree& node) {
  return fmt::format("{} <= {}", feature_names(data.op)[node.feature], node.threshold);
}

std::string readable_tree(const TuningData& data, const Tree& node, const std::string& indent) {
  if (node.is_leaf()) return " " + printable(data.algorithms[node.ranking.front()]);
  std::string text;
  const Tree* rest = &node;
  for (; !rest->is_leaf(); rest = &rest->branches[1]) {
    text += fmt::format("\n{}{}if {}:{}", indent, rest == &node ? "" : "else ", condition_text(data, *rest),
                        readable_tree(data, rest->branches[0], indent + "  "));
  }
  return fmt::format("{}\n{}else:{}", text, indent, readable_tree(data, *rest, indent));
}

std::string cpp_statements(const TuningData& data, const Tree& node, const std::string& indent) {
  if (node.is_leaf())
    return fmt::format("{}return {};\n", indent, cpp_literal(data.algorithms[node.ranking.front()]));
  const Tree& first = node.branches[0];
  const std::string body =
      first.is_leaf() ? cpp_statements(data, first, "")
                      : fmt::format("{{\n{}{}}}\n", cpp_statements(data, first, indent + "  "), indent);
  return fmt::format("{}if ({}) {}{}", indent, condition_text(data, node), body,
                     cpp_statements(data, node.branches[1], indent));
}

bool tests_feature(const Tree& node, std::size_t feature) {
  return !node.is_leaf() && (node.feature == feature || tests_feature(node.branches[0], feature) ||
                             tests_feature(node.branches[1], feature));
}

std::string cpp_function(const TunedRule& tuned) {
  const Features& features = features_for(tuned.data->op);
  const std::vector<std::string>& names = features.names;
  std::vector<std::string> parameters;
  std::string locals;
  for (std::size_t feature = 0; feature < names.size(); ++feature) {
    const std::string& name = names[feature];
    if (!features.formulas.contains(name)) {
      parameters.push_back("[[maybe_unused]] long long " + name);
    } else if (tests_feature(tuned.tree, feature)) {
      locals += fmt::format("  const long long {} = {};\n", name, features.formulas.at(name));
    }
  }
  return fmt::format("inline const char* choose_{}(\n    {}) {{\n{}{}}}\n", tuned.data->op,
                     fmt::join(parameters, ",\n    "), locals, cpp_statements(*tuned.data, tuned.tree, "  "));
}

/// Rules are tried in order, and a leaf's last one always runs. So a second branch needs no condition of its
/// own.
void add_rules(const TuningData& data, const Tree& node, const std::vector<PolicyCondition>& conditions,
               std::vector<PolicyRule>& rules) {
  for (const std::size_t algorithm : node.ranking) rules.push_back({data.algorithms[algorithm], conditions});
  if (node.is_leaf()) return;
  std::vector<PolicyCondition> narrowed = conditions;
  const auto same = std::ranges::find(narrowed, node.feature, &PolicyCondition::feature);
  if (same == narrowed.end()) {
    narrowed.push_back({.feature = node.feature, .max = node.threshold});
  } else {
    same->max = std::min(same->max, node.threshold);
  }
  add_rules(data, node.branches[0], narrowed, rules);
  add_rules(data, node.branches[1], conditions, rules);
}

}  // namespace

std::string readable(const TunedRule& tuned) {
  const TuningData& data = *tuned.data;
  std::string text = fmt::format("{}, from {} shapes:{}\n", data.op, data.shapes.size(),
                                 readable_tree(data, tuned.tree, "  "));
  for (const std::string& algorithm : data.distrusted)
    text += fmt::format("  {} is left out: it was wrong, crashed or hung\n", printable(algorithm));
  text += fmt::format("\n  {:<28} {:>7} {:>9} {:>9} {:>9}\n", "time lost to the best", "shapes", "mean",
                      fmt::format("past {:.0f}%", 100 * (kFarBehind - 1)), "worst");
  for (const TimeLost& lost : tuned.losses) {
    text += fmt::format("  {:<28} {:>7} {:>8.1f}% {:>9} {:>8.1f}%  {}\n", lost.rule, lost.shapes,
                        100 * (lost.mean - 1), lost.far_behind, 100 * (lost.worst - 1),
                        printable(lost.worst_workload));
  }
  return text;
}

std::vector<PolicyRule> policy_rules(const TunedRule& tuned) {
  std::vector<PolicyRule> rules;
  add_rules(*tuned.data, tuned.tree, {}, rules);
  return rules;
}

std::string cpp_header(const std::vector<TunedRule>& rules, const PolicyFile& policy) {
  std::string text = fmt::format(
      "// Written by `lockstep tune` for the implementation {} on {}.\n"
      "// Each function names an algorithm that ran on all the measured shapes that it is chosen for.\n"
      "// On other shapes, check that algorithm's limits.\n#pragma once\n",
      cpp_literal(policy.implementation), cpp_literal(policy.device));
  for (const TunedRule& tuned : rules) text += "\n" + cpp_function(tuned);
  return text;
}

}  // namespace lockstep::benchmarks
