// Tuned rules as source code that depends on nothing, for a user's dispatcher.
#pragma once

#include <string>
#include <vector>

#include "benchmarks/tuner/tuner.h"

namespace lockstep::benchmarks {

/// For each rule, `choose_<op>` returns an algorithm's name. Where those are whole numbers for the same
/// parameters, `dispatch_<op>` passes them as template arguments.
std::string cpp_header(const std::vector<TunedRule>& rules, const harness::PolicyFile& policy);

/// For each rule, `choose_<op>` returns a configuration's parameters as a dictionary, or else a name.
std::string python_module(const std::vector<TunedRule>& rules, const harness::PolicyFile& policy);

}  // namespace lockstep::benchmarks
