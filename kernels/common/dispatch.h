// The path from an entry point to an algorithm, the same for every operation.
#pragma once

#include <lockstep/call.h>
#include <lockstep/names.h>
#include <lockstep/policy.h>

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/common/arguments.h"
#include "kernels/common/execution.h"
#include "kernels/common/rule_skips.h"

namespace lockstep::inline LOCKSTEP_TARGET {

/// `values` are in the order of the features' enumerators. An invalid feature meets no condition.
template <class Feature>
std::int64_t feature_at(Feature feature, std::initializer_list<std::int64_t> values) {
  const auto index = static_cast<std::size_t>(feature);
  return index < values.size() ? values.begin()[index] : -1;
}

/// `Op` describes an operation with the types Problem, Buffers, Algorithm and Policy, and these statics:
///
///     check(problem, policy), check(problem, buffers)   the arguments that the contract rejects
///     is_empty(problem)                                 whether there is nothing to do
///     feature(problem, feature)                         what the policy's conditions test
///     kWorkFeatures                                     those of them that count the work to share out
///     workspace_allowance(problem)                      optional: what a rule may take, beyond 1 MiB
///     classic(problem)                                  the classic rule
///     kUnlimited                                        an algorithm that supports every problem
///     kBuiltIn                                          the function that gives the default policy
///     run(algorithm, problem, buffers, policy, execution)
template <class Op>
class Dispatch {
 public:
  using Problem = typename Op::Problem;
  using Buffers = typename Op::Buffers;
  using Algorithm = typename Op::Algorithm;
  using Policy = typename Op::Policy;

  static Plan<Algorithm> plan(const Problem& problem, Algorithm algorithm, const Policy& policy) {
    const Status status = first_failure(
        {require(is_within(policy.multiprocessors, 0, 65536), "the policy's multiprocessors is out of range"),
         require(is_within(policy.fitted_multiprocessors, 0, 65536),
                 "the policy's fitted_multiprocessors is out of range"),
         Op::check(problem, policy)});
    if (!status.ok()) return {.status = status};
    if (algorithm != Algorithm::Auto) return rehearse(problem, algorithm, policy);

    // A feature can take a pass over the parts, and many rules test it.
    using Feature = decltype(policy.rules[0].conditions[0].feature);
    std::array<std::optional<std::int64_t>, Names<Feature>::kAll.size()> features;
    const auto holds = [&](const auto& condition) {
      const auto index = static_cast<std::size_t>(condition.feature);
      if (index >= features.size()) return false;
      auto& value = features[index];
      if (!value) value = scaled_feature(problem, condition.feature, policy);
      return is_within(*value, condition.min, condition.max);
    };
    // Any other policy may have been edited since the last call.
    const RuleSkips* skips = &policy == &Op::kBuiltIn() ? &built_in_skips() : nullptr;
    for (std::size_t index = 0; index < policy.rules.size();) {
      const auto& conditions = policy.rules[index].conditions;
      const auto failed = std::find_if_not(conditions.begin(), conditions.end(), holds);
      if (failed != conditions.end()) {
        index = skips != nullptr ? (*skips)[index][static_cast<std::size_t>(failed - conditions.begin())]
                                 : index + 1;
        continue;
      }
      const Plan<Algorithm> candidate = rehearse(problem, policy.rules[index++].algorithm, policy);
      if (candidate.status.code != StatusCode::Unsupported && is_affordable(problem, candidate))
        return candidate;
    }
    return rehearse(problem, Op::kUnlimited, policy);
  }

  static Status call(const Problem& problem, const Buffers& buffers, Workspace workspace, Stream stream,
                     Algorithm algorithm, const Policy& policy) {
    const Plan<Algorithm> chosen = plan(problem, algorithm, policy);
    if (!chosen.status.ok() || Op::is_empty(problem)) return chosen.status;
    const std::size_t available = workspace.data == nullptr ? 0 : workspace.bytes;
    const Status status =
        first_failure({Op::check(problem, buffers), require(available >= chosen.workspace_bytes,
                                                            "the workspace is smaller than planned")});
    if (!status.ok()) return status;
    Execution execution(policy.multiprocessors, workspace, stream);
    return first_failure(
        {Op::run(chosen.algorithm, problem, buffers, policy, execution), execution.status()});
  }

 private:
  static const RuleSkips& built_in_skips() {
    static const RuleSkips skips = skips_of(Op::kBuiltIn().rules);
    return skips;
  }

  static bool is_affordable(const Problem& problem, const Plan<Algorithm>& plan) {
    if constexpr (requires { Op::workspace_allowance(problem); }) {
      constexpr std::int64_t kAlwaysAllowed = std::int64_t{1} << 20;
      return plan.workspace_bytes <=
             static_cast<std::size_t>(Op::workspace_allowance(problem) + kAlwaysAllowed);
    } else {
      return true;
    }
  }

  template <class Feature>
  static std::int64_t scaled_feature(const Problem& problem, Feature feature, const Policy& policy) {
    const std::int64_t value = Op::feature(problem, feature);
    const auto& work = Op::kWorkFeatures;
    if (policy.fitted_multiprocessors == 0 || std::find(work.begin(), work.end(), feature) == work.end())
      return value;
    // No rule tells sizes this large apart, and the product must not overflow.
    constexpr std::int64_t kHuge = std::int64_t{1} << 46;
    return min_of(value, kHuge) * policy.fitted_multiprocessors /
           Execution(policy.multiprocessors).device().multiprocessors;
  }

  static Plan<Algorithm> rehearse(const Problem& problem, Algorithm algorithm, const Policy& policy) {
    if (algorithm == Algorithm::Classic) algorithm = Op::classic(problem);
    if (algorithm == Algorithm::Auto || name_of(algorithm) == "invalid") {
      return {.status = invalid("the algorithm is not one of this operation's")};
    }
    if (Op::is_empty(problem)) return {.status = {}, .algorithm = algorithm};
    Execution execution(policy.multiprocessors);
    const Status status = Op::run(algorithm, problem, Buffers{}, policy, execution);
    return {status, algorithm, execution.workspace_bytes(), execution.shared_bytes()};
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET
