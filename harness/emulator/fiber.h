// A stack and a saved context for one emulated thread, known to the sanitizers.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>

namespace lockstep::emulator {

/// Uses Boost.Context's lowest layer, because a thread must hand over straight to the next, be dropped
/// half way after a fault, and tell the sanitizers of each switch.
class Fiber {
 public:
  /// Must end with finish().
  using Entry = void (*)();
  struct CallingThread {};

  Fiber();
  /// Stands for the host thread that constructs it.
  explicit Fiber(CallingThread tag);
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Makes the next switch to this fiber call `entry`.
  void prepare(Entry entry);
  /// Suspends this fiber, which must be the running one. Orders no memory for ThreadSanitizer.
  void switch_to(Fiber& next);
  /// As switch_to, but never to return.
  void finish(Fiber& next);

 private:
  static void start(boost::context::detail::transfer_t transfer);
  void jump(Fiber& next, bool returns);
  void arrive(boost::context::detail::transfer_t transfer);

  char* stack_ = nullptr;
  boost::context::detail::fcontext_t context_ = nullptr;
  Entry entry_ = nullptr;
  Fiber* next_ = nullptr;
  [[maybe_unused]] const void* stack_bottom_ = nullptr;
  std::size_t stack_bytes_ = 0;
  [[maybe_unused]] void* asan_fake_stack_ = nullptr;
  [[maybe_unused]] void* tsan_fiber_ = nullptr;
};

/// For ThreadSanitizer: what a fiber did before release(tag) happens before what follows acquire(tag).
void release(void* tag);
void acquire(void* tag);

}  // namespace lockstep::emulator
