// Turns Ctrl-C and SIGTERM into an exception, so that a command can keep what it has found.
#pragma once

#include <csignal>
#include <stdexcept>

namespace lockstep::harness {

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

inline volatile std::sig_atomic_t interrupt_requested = 0;

/// A second signal ends the process at once.
inline void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupt_requested = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

inline void throw_if_interrupted() {
  if (interrupt_requested != 0) throw Interrupted();
}

}  // namespace lockstep::harness
