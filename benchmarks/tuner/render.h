// A tuned rule for people, for programs, and for a policy file.
#pragma once

#include <string>
#include <vector>

#include "benchmarks/tuner/tuner.h"

namespace lockstep::benchmarks {

/// The tree, the ties, and the table of time lost.
std::string readable(const TunedRule& tuned);

/// All of that but the trees.
std::string as_json(const std::vector<TunedRule>& rules, const harness::PolicyFile& policy);

std::vector<harness::PolicyRule> policy_rules(const TunedRule& tuned);

}  // namespace lockstep::benchmarks
