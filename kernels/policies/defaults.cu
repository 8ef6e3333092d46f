// The built-in policies: the rules of h100.json, which Dispatch scales to the card at hand.
#include <lockstep/lockstep.h>

#include <string_view>

namespace lockstep::inline LOCKSTEP_TARGET {
namespace {

constexpr std::int64_t kH100Multiprocessors = 132;

using NamedRule = Rule<std::string_view, std::string_view>;

const std::vector<std::pair<std::string_view, NamedRule>>& h100_rules() {
  static const std::vector<std::pair<std::string_view, NamedRule>> rules{
#include "h100_rules.inc"
  };
  return rules;
}

/// An unknown name becomes a value that Dispatch refuses.
template <class Enum>
Enum named(std::string_view name) {
  return from_name<Enum>(name).value_or(static_cast<Enum>(-1));
}

template <class Algorithm, class Feature>
void fill(Policy<Algorithm, Feature>& policy, std::string_view op) {
  policy.fitted_multiprocessors = kH100Multiprocessors;
  for (const auto& [rule_op, rule] : h100_rules()) {
    if (rule_op != op) continue;
    policy.rules.push_back({named<Algorithm>(rule.algorithm), {}});
    for (const auto& [feature, min, max] : rule.conditions) {
      policy.rules.back().conditions.push_back({named<Feature>(feature), min, max});
    }
  }
}

}  // namespace

#define LOCKSTEP_DEFAULT_POLICY(op, Type) \
  const Type& default_##op##_policy() {   \
    static const auto policy = [] {       \
      auto made = Type();                 \
      fill(made, #op);                    \
      return made;                        \
    }();                                  \
    return policy;                        \
  }

LOCKSTEP_DEFAULT_POLICY(topk, TopkPolicy)
LOCKSTEP_DEFAULT_POLICY(segmented_topk, SegmentedTopkPolicy)
LOCKSTEP_DEFAULT_POLICY(searchsorted, SearchPolicy)
LOCKSTEP_DEFAULT_POLICY(bucketize, SearchPolicy)
LOCKSTEP_DEFAULT_POLICY(concat, PartsPolicy)
LOCKSTEP_DEFAULT_POLICY(split_v, PartsPolicy)
LOCKSTEP_DEFAULT_POLICY(dynamic_stitch, DynamicStitchPolicy)
LOCKSTEP_DEFAULT_POLICY(dynamic_partition, DynamicPartitionPolicy)
LOCKSTEP_DEFAULT_POLICY(where, WherePolicy)

}  // namespace lockstep::inline LOCKSTEP_TARGET
