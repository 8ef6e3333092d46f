// The ways in which tested code can be wrong.
#pragma once

#include <lockstep/names.h>

#include <array>
#include <string>

#include "harness/support/errors.h"

namespace lockstep::harness {

enum class Fault {
  WrongResult,
  StrayWrite,
  InputChanged,
  AcceptedBadInput,
  RefusedValidInput,
  FailedLaunch,
  Exception,
  NotCapturable,
  NotConcurrent,
  DeviceFault,
  Crash,
  Hang,
  WrongExpectation,  ///< The case's own outputs, or its `rejected`, disagree with the reference.
  // Only the PTX interpreter tells these apart.
  OutOfBounds,
  Misaligned,
  SharedRace,
  GlobalRace,
  Uninitialised,
  DivergentBarrier,
  WrongWarpMask,
  Deadlock,
};

/// A device fault whose kind is known.
class FoundFault : public DeviceFault {
 public:
  FoundFault(Fault kind, const std::string& detail) : DeviceFault(detail), fault(kind) {}
  Fault fault;
};

}  // namespace lockstep::harness

template <>
struct lockstep::Names<lockstep::harness::Fault> {
  static constexpr std::array kAll{"wrong result",
                                   "stray write",
                                   "input changed",
                                   "accepted bad input",
                                   "refused valid input",
                                   "failed launch",
                                   "exception",
                                   "not capturable",
                                   "not concurrent",
                                   "device fault",
                                   "crash",
                                   "hang",
                                   "wrong expectation",
                                   "out of bounds",
                                   "misaligned access",
                                   "race in shared memory",
                                   "race in global memory",
                                   "uninitialised value",
                                   "divergent barrier",
                                   "wrong warp mask",
                                   "deadlock"};
};
