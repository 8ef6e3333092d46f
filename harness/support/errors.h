// The failures that end a command, and the exit statuses of the contract.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace lockstep::harness {

enum class ExitStatus { Passed = 0, Wrong = 1, BadInput = 2, Slower = 3, Inconclusive = 4 };

/// The user's file or command line is at fault.
class BadInput : public std::runtime_error {
 public:
  template <class... Args>
  explicit BadInput(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The machine is at fault: no GPU where one is required, no process, no disk space.
class MachineFailure : public std::runtime_error {
 public:
  template <class... Args>
  explicit MachineFailure(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The device reported an error while tested code ran. It is of no more use to this process.
class DeviceFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs `action`, and puts `place` in front of the message of any BadInput.
template <class Action>
auto within(std::string_view place, Action action) {
  try {
    return action();
  } catch (const BadInput& error) {
    throw BadInput("{}: {}", place, error.what());
  }
}

}  // namespace lockstep::harness
