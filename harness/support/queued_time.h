// How long a thread has waited for a core, which a busy machine adds to every time that is measured.
#pragma once

#include <algorithm>
#include <fstream>
#include <string>

#include "harness/support/stopwatch.h"

namespace lockstep::harness {

/// `thread` is a folder of /proc. The result is 0 where the system does not say.
inline double queued_seconds(const std::string& thread = "thread-self") {
  double running_nanoseconds = 0;
  double queued_nanoseconds = 0;
  std::ifstream("/proc/" + thread + "/schedstat") >> running_nanoseconds >> queued_nanoseconds;
  return queued_nanoseconds * 1e-9;
}

/// A stopwatch for one thread that leaves those waits out, to within a millisecond.
class UnqueuedStopwatch {
 public:
  [[nodiscard]] double seconds() const {
    const double elapsed = clock_.seconds();
    return elapsed < kGrain ? elapsed : std::max(elapsed - (recent_queued_seconds() - queued_before_), 0.0);
  }

 private:
  static constexpr double kGrain = 1e-3;

  /// Asking the system takes as long as a small case does.
  static double recent_queued_seconds() {
    static thread_local double known = queued_seconds();
    static thread_local Stopwatch age;
    if (age.seconds() >= kGrain) {
      known = queued_seconds();
      age = {};
    }
    return known;
  }

  double queued_before_ = recent_queued_seconds();
  Stopwatch clock_;
};

}  // namespace lockstep::harness
