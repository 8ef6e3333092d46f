// Checks one case against one implementation, in this process.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "harness/backend/backend.h"
#include "harness/check/verdict.h"
#include "harness/model/case.h"
#include "harness/model/declaration.h"
#include "harness/plugin/implementation.h"

namespace lockstep::harness {

/// Told before tested code gets control, so that a crash or hang can be laid at the right door.
/// An empty name says that the harness is at work again.
using Watch = std::function<void(const std::string& algorithm)>;

struct CheckContext {
  Backend* backend = nullptr;
  bool isolated_buffers = false;
  Watch watch = [](const std::string&) {};
  /// If not null, it says which call's data is in the buffers, which a crash leaves no other way to tell.
  std::atomic<std::int64_t>* call = nullptr;
};

/// The algorithms that `wanted` names: all of them for "all" or an empty name.
std::vector<std::string> select_algorithms(std::vector<std::string> names, const std::string& wanted);

/// Turns a reply other than "ok" to a valid call into a finding. Throws BadInput for bad tuning.
Finding refusal_finding(const Reply& reply);

/// Makes the case's calls of each algorithm, all in the same buffers. Stops at the first finding.
/// Throws BadInput if the case cannot be run at all.
Verdict check_case(const Case& test_case, const Implementation& implementation,
                   const Declaration& declaration, const CheckContext& context);

}  // namespace lockstep::harness
