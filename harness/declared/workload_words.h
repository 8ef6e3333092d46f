// A declared operation's problem, from the words of a workload.
#pragma once

#include "harness/declared/signature.h"
#include "harness/model/operation.h"

namespace lockstep::harness {

/// The words are its axes and attributes, and `dtype` is that of its first dtype variable. The inputs are
/// raw.
ProblemMaker raw_workload(const Signature& signature, DType dtype, Params& params);

}  // namespace lockstep::harness
