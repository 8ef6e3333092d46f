// A stack and a saved context for one emulated thread, known to the sanitizers.
#pragma once

#include <cstddef>

#include "harness/emulator/stack_switch.h"

namespace lockstep::emulator {

/// It switches stacks itself, because a thread must hand over straight to the next, be dropped
/// half way after a fault, and tell the sanitizers of each switch.
class Fiber {
 public:
  /// It never returns.
  using Entry = void (*)();
  struct CallingThread {};

  /// The first switch to it calls `entry`.
  explicit Fiber(Entry entry);
  /// Stands for the host thread that constructs it.
  explicit Fiber(CallingThread tag);
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Fetches the top of its stack, for a switch that is about to come.
  void prefetch() const {
    constexpr int kLine = 64;
    for (int line = 0; line < 3; ++line)
      __builtin_prefetch(static_cast<const char*>(context_) + line * kLine);
  }
  /// Suspends this fiber, which must be the running one, and returns `result` when it is resumed. Orders no
  /// memory for ThreadSanitizer.
  const void* switch_to(Fiber& next, const void* result = nullptr);
  /// As switch_to, but never to return.
  void finish(Fiber& next);

 private:
  // These tell the sanitizers.
  void leave_for(Fiber& next, bool returns);
  static void arrive();

  char* stack_ = nullptr;
  Context context_ = nullptr;
  [[maybe_unused]] Entry entry_ = nullptr;
  [[maybe_unused]] const void* stack_bottom_ = nullptr;
  std::size_t stack_bytes_ = 0;
  [[maybe_unused]] void* asan_fake_stack_ = nullptr;
  [[maybe_unused]] void* tsan_fiber_ = nullptr;
};

/// For ThreadSanitizer: what a fiber did before release(tag) happens before what follows acquire(tag).
void release(void* tag);
void acquire(void* tag);

}  // namespace lockstep::emulator
