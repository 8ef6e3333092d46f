// The three ways in which interpreting stops.
#pragma once

#include <utility>

#include "harness/support/fault.h"

namespace lockstep::ptx {

using harness::Fault;

/// The text is not PTX.
class Malformed : public harness::BadInput {
 public:
  using BadInput::BadInput;
};

/// It may be, but the interpreter lacks this part.
class Unimplemented : public harness::MachineFailure {
 public:
  using MachineFailure::MachineFailure;
};

/// The interpreted code is wrong.
class Violation : public harness::FoundFault {
 public:
  template <class... Args>
  explicit Violation(Fault fault, fmt::format_string<Args...> format, Args&&... args)
      : FoundFault(fault, fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace lockstep::ptx
