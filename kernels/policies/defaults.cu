// The built-in policies: the rules of h100.json, which Dispatch scales to the card at hand.
#include <lockstep/lockstep.h>

#include <string_view>

namespace lockstep::inline LOCKSTEP_TARGET {
namespace {

constexpr std::int64_t kH100Multiprocessors = 132;

/// A rule, or a condition of the rule before it. A flat table of constants compiles quickly at any length.
struct Line {
  const char* op;  ///< Null for a condition.
  const char* name;
  std::int64_t min;
  std::int64_t max;
};

constexpr Line rule(const char* op, const char* algorithm) {
  return {op, algorithm, 0, 0};
}
constexpr Line when(const char* feature, std::int64_t min, std::int64_t max) {
  return {nullptr, feature, min, max};
}

constexpr Line kH100Rules[] = {
#include "h100_rules.inc"
};

/// An unknown name becomes a value that Dispatch refuses.
template <class Enum>
Enum named(std::string_view name) {
  return from_name<Enum>(name).value_or(static_cast<Enum>(-1));
}

template <class Algorithm, class Feature>
void fill(Policy<Algorithm, Feature>& policy, std::string_view op) {
  policy.fitted_multiprocessors = kH100Multiprocessors;
  bool is_wanted = false;
  for (const Line& line : kH100Rules) {
    if (line.op != nullptr) {
      is_wanted = line.op == op;
      if (is_wanted) policy.rules.push_back({named<Algorithm>(line.name), {}});
    } else if (is_wanted) {
      policy.rules.back().conditions.push_back({named<Feature>(line.name), line.min, line.max});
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
