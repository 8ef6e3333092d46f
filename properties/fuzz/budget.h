// Time for a search through a worker.
#pragma once

#include <algorithm>

#include "harness/support/queued_time.h"
#include "harness/worker/worker.h"

namespace lockstep::properties {

/// Waits for a core are left out, so that a busy machine gets as far as an idle one.
class Budget {
 public:
  Budget(const harness::Worker& worker, double seconds)
      : worker_(&worker), seconds_(seconds), queued_before_(worker.queued_seconds()) {}

  [[nodiscard]] double seconds_left() const {
    // Both processes may wait at once, and that must not gain time.
    const double used = clock_.seconds() - (worker_->queued_seconds() - queued_before_);
    return seconds_ - std::max(used, kLeastShare * wall_.seconds());
  }
  [[nodiscard]] bool is_spent() const { return seconds_left() <= 0; }

 private:
  static constexpr double kLeastShare = 0.05;

  const harness::Worker* worker_;
  double seconds_;
  double queued_before_;
  harness::UnqueuedStopwatch clock_;
  harness::Stopwatch wall_;
};

/// While it lives, a call counts as hung after this share of the usual time.
class Impatience {
 public:
  Impatience(harness::Worker& worker, double share) : worker_(&worker) { worker.set_patience(share); }
  ~Impatience() { worker_->set_patience(1); }
  Impatience(const Impatience&) = delete;
  Impatience& operator=(const Impatience&) = delete;

 private:
  harness::Worker* worker_;
};

}  // namespace lockstep::properties
