#include "harness/emulator/fiber.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <mutex>
#include <new>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif
// The emulator itself is built without ThreadSanitizer, so the compiler's own macro is absent.
#ifdef LOCKSTEP_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace lockstep::emulator {
namespace {

constexpr std::size_t kStackBytes = std::size_t{256} << 10;

/// A process may have 65,530 memory maps, and a guarded stack takes two, so a dozen host threads would use
/// them up. Later stacks therefore have no guard, which lets their maps merge, and none is unmapped, which
/// would split them again.
class StackPool {
 public:
  /// The stack's lowest address.
  char* take() {
    const std::scoped_lock lock(mutex_);
    if (spare_.empty()) return map_stack();
    char* stack = spare_.back();
    spare_.pop_back();
    return stack;
  }

  void give_back(char* stack) {
    madvise(stack, kStackBytes, MADV_DONTNEED);
    const std::scoped_lock lock(mutex_);
    spare_.push_back(stack);
  }

 private:
  static constexpr std::size_t kGuardedStacks = 8192;

  char* map_stack() {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    void* start = mmap(nullptr, page + kStackBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    madvise(start, page + kStackBytes, MADV_NOHUGEPAGE);  // Most of a stack is never touched.
    if (mapped_++ < kGuardedStacks) mprotect(start, page, PROT_NONE);
    return static_cast<char*>(start) + page;
  }

  std::mutex mutex_;
  std::vector<char*> spare_;
  std::size_t mapped_ = 0;
};

StackPool& stacks() {
  static auto* const pool = new StackPool;  // Threads may outlive static objects.
  return *pool;
}

/// Stacks that all start at one offset in their page would share a few cache sets.
std::size_t next_stagger() {
  static thread_local std::size_t count = 0;
  return count++ * 320 % 4096;
}

#ifdef __SANITIZE_ADDRESS__
thread_local struct {
  Fiber* from;
  Fiber* to;
} last_switch;
#endif

}  // namespace

Fiber::Fiber(Entry entry)
    : stack_(stacks().take()),
      entry_(entry),
      stack_bottom_(stack_),
      stack_bytes_(kStackBytes - next_stagger()) {
#ifdef __SANITIZE_ADDRESS__
  entry = [] {
    arrive();
    last_switch.to->entry_();
  };
#endif
  context_ = make_context(stack_ + stack_bytes_, stack_bytes_, entry);
#ifdef LOCKSTEP_THREAD_SANITIZER
  tsan_fiber_ = __tsan_create_fiber(0);
#endif
}

Fiber::Fiber(CallingThread /*tag*/) {
#ifdef LOCKSTEP_THREAD_SANITIZER
  tsan_fiber_ = __tsan_get_current_fiber();
#endif
}

Fiber::~Fiber() {
  if (stack_ == nullptr) return;
#ifdef LOCKSTEP_THREAD_SANITIZER
  __tsan_destroy_fiber(tsan_fiber_);
#endif
#ifdef __SANITIZE_ADDRESS__
  __asan_unpoison_memory_region(stack_bottom_, stack_bytes_);
#endif
  stacks().give_back(stack_);
}

const void* Fiber::switch_to(Fiber& next, const void* result) {
  leave_for(next, true);
  result = lockstep_switch(&context_, next.context_, result);
  arrive();
  return result;
}

void Fiber::finish(Fiber& next) {
  leave_for(next, false);
  lockstep_switch(&context_, next.context_, nullptr);
}

void Fiber::leave_for([[maybe_unused]] Fiber& next, [[maybe_unused]] bool returns) {
#ifdef __SANITIZE_ADDRESS__
  last_switch = {this, &next};
  __sanitizer_start_switch_fiber(returns ? &asan_fake_stack_ : nullptr, next.stack_bottom_,
                                 next.stack_bytes_);
#endif
#ifdef LOCKSTEP_THREAD_SANITIZER
  __tsan_switch_to_fiber(next.tsan_fiber_, __tsan_switch_to_fiber_no_sync);
#endif
}

void Fiber::arrive() {
#ifdef __SANITIZE_ADDRESS__
  const auto [from, to] = last_switch;
  __sanitizer_finish_switch_fiber(to->asan_fake_stack_, &from->stack_bottom_, &from->stack_bytes_);
#endif
}

#ifdef LOCKSTEP_THREAD_SANITIZER
void release(void* tag) {
  __tsan_release(tag);
}
void acquire(void* tag) {
  __tsan_acquire(tag);
}
#else
void release(void* /*tag*/) {}
void acquire(void* /*tag*/) {}
#endif

}  // namespace lockstep::emulator
