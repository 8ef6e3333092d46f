// Times code that may fool a clock, by mistake or as a shortcut. docs/benchmarking.md lists the ways.
#pragma once

#include <string>

#include "benchmarks/trial.h"

namespace lockstep::benchmarks {

/// Throws as Trial does, and Faulted for a wrong result too.
Timing audit(Trial& trial, Rig& rig, std::int64_t max_samples);

/// A remark on a time that is far under the floor, or else nothing. It throws Trick for
/// one in which not even the outputs can have been written.
std::string doubt_about(const Timing& timing, const Rig& rig, const Floor& floor);

}  // namespace lockstep::benchmarks
