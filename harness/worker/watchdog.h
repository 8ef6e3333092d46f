// Decides when a worker counts as hung.
#pragma once

#include <cstdint>
#include <utility>

#include "harness/worker/group_clock.h"
#include "harness/worker/process.h"

namespace lockstep::harness {

/// A step is hung once it has used the time that it is allowed, by a GroupClock. It is excused while an
/// emulator finishes blocks, and loading is excused while it waits for a disk or a compiler.
class Watchdog {
 public:
  enum class Subject { Loading, Calls };

  /// `patience` scales the time that is allowed.
  Watchdog(const Process& process, Subject subject, double patience = 1)
      : process_(&process), clock_(process.id()), subject_(subject), patience_(patience) {}

  /// To be asked several times a second.
  bool is_hung() {
    const Progress& progress = process_->progress();
    const std::uint64_t step = progress.step();
    if (progress.name().empty()) return false;
    if (std::exchange(step_, step) != step) {
      clock_ = GroupClock(process_->id());
      used_seconds_ = 0;
    }
    const GroupClock::Lap lap = clock_.lap();
    const std::uint64_t beats = progress.heartbeat();
    const bool excused =
        std::exchange(beats_, beats) != beats || (subject_ == Subject::Loading && lap.helped);
    used_seconds_ += lap.seconds * (excused ? kExcusedShare : 1);
    // The worker may be half way through starting another step.
    const double allowed = progress.allowed_seconds();
    return allowed > 0 && used_seconds_ > patience_ * allowed && progress.step() == step;
  }

 private:
  const Process* process_;
  GroupClock clock_;
  Subject subject_;
  double patience_;
  std::uint64_t step_ = 0;
  std::uint64_t beats_ = 0;
  double used_seconds_ = 0;
};

}  // namespace lockstep::harness
