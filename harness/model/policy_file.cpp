#include "harness/model/policy_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/model/registry.h"
#include "harness/support/errors.h"
#include "harness/support/files.h"
#include "harness/support/json.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

PolicyCondition parse_condition(const std::string& op, const std::string& feature, const Json& json) {
  const std::vector<std::string>& names = feature_names(op);
  const auto name = std::ranges::find(names, feature);
  if (name == names.end()) {
    throw BadInput("unknown feature \"{}\"; the features are {}", printable(feature), fmt::join(names, ", "));
  }
  const Members range(json, feature, {"min", "max", "multiple_of"});
  PolicyCondition condition{static_cast<std::size_t>(name - names.begin())};
  if (const Json* min = range.find("min")) condition.min = as_integer(*min, "min");
  if (const Json* max = range.find("max")) condition.max = as_integer(*max, "max");
  if (const Json* step = range.find("multiple_of")) condition.multiple_of = as_integer(*step, "multiple_of");
  if (condition.multiple_of < 1) throw BadInput("the multiple_of of {} must be at least 1", feature);
  if (condition.min > condition.max) throw BadInput("the min of {} is above its max", feature);
  return condition;
}

PolicyRule parse_rule(const std::string& op, const Json& json) {
  const Members members(json, "a rule", {"algorithm", "when"});
  PolicyRule rule{as_text(members.at("algorithm"), "algorithm"), {}};
  if (rule.algorithm == "auto") throw BadInput("a rule cannot choose auto");
  if (const Json* when = members.find("when")) {
    for (const auto& [feature, range] : as_object(*when, "when"))
      rule.conditions.push_back(parse_condition(op, feature, range));
  }
  return rule;
}

std::string format_rule(const std::string& op, const PolicyRule& rule) {
  Json json{{"algorithm", rule.algorithm}};
  for (const PolicyCondition& condition : rule.conditions) {
    Json& range = json["when"][feature_names(op)[condition.feature]] = Json::object();
    if (condition.min != PolicyCondition{}.min) range["min"] = condition.min;
    if (condition.max != PolicyCondition{}.max) range["max"] = condition.max;
    if (condition.multiple_of > 1) range["multiple_of"] = condition.multiple_of;
  }
  return to_line(json);
}

enum class UnknownOps { Refuse, Skip };

PolicyFile parse(std::string_view text, UnknownOps unknown) {
  const Json json = parse_json(text);
  // First, since a later version may have keys that this one would call unknown.
  if (json.is_object() && json.contains("version") &&
      as_integer(json["version"], "version") != kPolicyFormatVersion) {
    throw BadInput("the policy is of version {}, and this lockstep reads version {}",
                   describe(json["version"]), kPolicyFormatVersion);
  }
  const Members members(json, "the policy", {"version", "implementation", "device", "rules"});
  PolicyFile policy;
  if (const Json* name = members.find("implementation"))
    policy.implementation = as_text(*name, "implementation");
  if (const Json* device = members.find("device")) policy.device = as_text(*device, "device");
  for (const auto& entry : as_object(members.at("rules"), "rules")) {
    if (unknown == UnknownOps::Skip && operation_named(entry.first) == nullptr) continue;
    const std::string& op = find_operation(entry.first).name();
    for (const Json& rule : as_list(entry.second, op)) {
      std::vector<PolicyRule>& rules = policy.rules[op];
      within(fmt::format("rule {} of {}", rules.size() + 1, op),
             [&] { rules.push_back(parse_rule(op, rule)); });
    }
  }
  return policy;
}

std::string read_text(const std::filesystem::path& path) {
  std::string text;
  for_each_line(open_for_reading(path), path, [&](std::string_view line, std::int64_t number) {
    text.append(number > 1 ? "\n" : "").append(line);
    if (text.size() > kMaxPolicyBytes)
      throw BadInput("the policy is larger than {} MiB", kMaxPolicyBytes >> 20);
  });
  return text;
}

}  // namespace

bool applies(const PolicyRule& rule, std::span<const std::int64_t> features) {
  return std::ranges::all_of(rule.conditions,
                             [&](const PolicyCondition& condition) { return condition.holds(features); });
}

PolicyFile parse_policy(std::string_view text) {
  return parse(text, UnknownOps::Refuse);
}

PolicyFile read_policy(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  return within(path.string(), [&] { return parse_policy(text); });
}

std::string read_policy_text(const std::filesystem::path& path) {
  std::string text = read_text(path);
  within(path.string(), [&] { parse(text, UnknownOps::Skip); });
  return text;
}

std::string format_policy(const PolicyFile& policy) {
  std::vector<std::string> operations;
  for (const auto& [op, rules] : policy.rules) {
    std::vector<std::string> lines;
    for (const PolicyRule& rule : rules) lines.push_back(format_rule(op, rule));
    operations.push_back(fmt::format("    \"{}\": [\n      {}\n    ]", op, fmt::join(lines, ",\n      ")));
  }
  return fmt::format(
      "{{\n  \"version\": {},\n  \"implementation\": {},\n  \"device\": {},\n  \"rules\": {{\n{}\n  }}\n}}\n",
      kPolicyFormatVersion, to_line(policy.implementation), to_line(policy.device),
      fmt::join(operations, ",\n"));
}

}  // namespace lockstep::harness
