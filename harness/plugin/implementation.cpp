#include "harness/plugin/implementation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "harness/model/registry.h"
#include "harness/model/thresholds.h"
#include "harness/plugin/loading.h"
#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

Reply invoke_plainly(decltype(lockstep_implementation::run) function, const lockstep_implementation& table,
                     const lockstep_call& call) {
  lockstep_reply raw{};
  const lockstep_result result = function(table.context, &call, &raw);
  return {result, raw.workspace_bytes, std::string(raw.chosen, strnlen(raw.chosen, sizeof(raw.chosen))),
          whole_message(table, raw), raw.shared_bytes};
}

/// Thresholds in the algorithm's name become tuning values, and come after the call's own.
Reply invoke(decltype(lockstep_implementation::run) function, const lockstep_implementation& table,
             lockstep_call call) {
  const std::string_view whole_name = call.algorithm;
  const std::string algorithm = without_thresholds(whole_name);
  if (algorithm == whole_name) return invoke_plainly(function, table, call);
  const auto thresholds = Params(whole_name.substr(algorithm.size())).policy();
  std::vector<lockstep_attribute> tuning(call.tuning, call.tuning + call.tuning_count);
  for (const auto& [name, value] : thresholds) tuning.push_back({name.c_str(), &value, 1});
  call.algorithm = algorithm.c_str();
  call.tuning = tuning.data();
  call.tuning_count = tuning.size();
  Reply reply = invoke_plainly(function, table, call);
  reply.chosen = whole_name;
  return reply;
}

}  // namespace

void Implementation::follow(const PolicyFile& policy) {
  for (const auto& [op, rules] : policy.rules) {
    const std::vector<std::string> names = own_algorithms(op);
    for (const PolicyRule& rule : rules) {
      if (std::ranges::count(names, without_thresholds(rule.algorithm)) > 0) continue;
      throw BadInput("the policy names the algorithm \"{}\" for {}, and those of {} are: {}",
                     printable(rule.algorithm), op, printable(name()), fmt::join(names, ", "));
    }
  }
  policy_ = policy;
}

std::vector<std::string> Implementation::algorithms(const std::string& op) const {
  std::vector<std::string> names = own_algorithms(op);
  if (policy_.rules.contains(op) && std::ranges::count(names, "auto") == 0)
    names.insert(names.begin(), "auto");
  return names;
}

std::vector<std::string> Implementation::own_algorithms(const std::string& op) const {
  std::vector<std::string> names;
  while (const char* name = table_->algorithm(table_->context, op.c_str(), names.size()))
    names.emplace_back(name);
  return names;
}

std::string Implementation::declaration(const std::string& op) const {
  const char* json =
      table_->declaration != nullptr ? table_->declaration(table_->context, op.c_str()) : nullptr;
  return json != nullptr ? json : "";
}

std::optional<Reply> Implementation::plan_by_policy(const lockstep_call& call) const {
  const auto rules = policy_.rules.find(call.op);
  if (rules == policy_.rules.end() || std::string_view(call.algorithm) != "auto") return std::nullopt;
  // A rejected call has no features, and any algorithm may refuse it.
  const auto features = features_of(call);
  for (const PolicyRule& rule : rules->second) {
    if (features && !applies(rule, *features)) continue;
    lockstep_call forced = call;
    forced.algorithm = rule.algorithm.c_str();
    Reply reply = invoke(table_->plan, *table_, forced);
    if (reply.result == LOCKSTEP_UNSUPPORTED) continue;
    reply.chosen = rule.algorithm;
    reply.by_policy = true;
    return reply;
  }
  if (std::ranges::count(own_algorithms(call.op), "auto") > 0) return std::nullopt;
  return Reply{LOCKSTEP_UNSUPPORTED, 0, "", "no rule of the policy applies and is supported"};
}

Reply Implementation::plan(const lockstep_call& call) const {
  const std::optional<Reply> by_policy = plan_by_policy(call);
  return by_policy ? *by_policy : invoke(table_->plan, *table_, call);
}

Reply Implementation::prepare(const lockstep_call& call) const {
  return take_step(preparation_of(*table_), call);
}

Reply Implementation::run(const lockstep_call& call) const {
  Reply reply = prepare(call);
  if (reply.result == LOCKSTEP_OK) reply = launch(call);
  if (reply.result != LOCKSTEP_OK) return reply;
  reply = collect(call);
  reply.launched = true;
  return reply;
}

Reply Implementation::take_step(decltype(lockstep_implementation::run) step,
                                const lockstep_call& call) const {
  if (step == nullptr) return {};
  const std::optional<Reply> by_policy = plan_by_policy(call);
  if (by_policy && by_policy->result != LOCKSTEP_OK) return *by_policy;
  lockstep_call settled = call;
  if (by_policy) settled.algorithm = by_policy->chosen.c_str();
  return invoke(step, *table_, settled);
}

}  // namespace lockstep::harness
