// A tuned rule for people, for a policy file, and for a C++ dispatcher.
#pragma once

#include <string>
#include <vector>

#include "benchmarks/tuner/tuner.h"
#include "harness/model/policy_file.h"

namespace lockstep::benchmarks {

/// The tree, and the table of time lost.
std::string readable(const TunedRule& tuned);

std::vector<harness::PolicyRule> policy_rules(const TunedRule& tuned);

/// A header with a function `choose_<op>` for each rule. It includes nothing.
std::string cpp_header(const std::vector<TunedRule>& rules, const harness::PolicyFile& policy);

}  // namespace lockstep::benchmarks
