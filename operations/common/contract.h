// What each operation's contract.cpp defines.
#pragma once

#include <memory>

#include "harness/model/operation.h"
#include "operations/list.h"

namespace lockstep::harness {

#define LOCKSTEP_DECLARE_OPERATION(name) std::shared_ptr<const Operation> name##_operation();
LOCKSTEP_FOR_EACH_OPERATION(LOCKSTEP_DECLARE_OPERATION)
#undef LOCKSTEP_DECLARE_OPERATION

}  // namespace lockstep::harness
