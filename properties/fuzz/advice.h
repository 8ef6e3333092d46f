// Says which looser promise would let a failing case pass.
#pragma once

#include <string>

#include "harness/worker/worker.h"

namespace lockstep::properties {

/// One sentence: the keys to declare, or that none would help. Empty if trying them gave no clear answer.
std::string advise(harness::Worker& worker, const harness::Case& failing, const harness::Finding& finding,
                   const std::string& declaration);

}  // namespace lockstep::properties
