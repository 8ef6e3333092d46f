// A clock that stands still while tested code waits for a core, so that a busy machine changes no verdict.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>

#include "harness/support/stopwatch.h"

namespace lockstep::harness {

/// The share of an interval that counts when it is excused. It is not 0, so that every wait has an end.
inline constexpr double kExcusedShare = 0.02;

/// Samples the threads of a process group. While none of them wants a core, as in a sleep, a deadlock or a
/// wait for the GPU, all the time counts. Otherwise it is the CPU time of the busiest.
class GroupClock {
 public:
  explicit GroupClock(pid_t group) : group_(group) {}

  struct Lap {
    double seconds = 0;
    bool helped =
        false;  ///< Whether it was waiting for a disk, or a process other than the leader was at work.
  };

  /// The time since the last lap. The first is 0.
  Lap lap();

 private:
  pid_t group_;
  Stopwatch since_last_;
  bool has_started_ = false;
  std::map<pid_t, std::int64_t> ticks_at_start_;  ///< By thread.
  std::int64_t most_ticks_ = 0;                   ///< That one thread has used since then.
};

}  // namespace lockstep::harness
