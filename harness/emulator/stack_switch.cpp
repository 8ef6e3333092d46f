#include "harness/emulator/stack_switch.h"

#include <bit>

namespace lockstep::emulator {

#ifdef __x86_64__

// Boost's switch also saves the modes of floating point, which no kernel changes, and resumes by a jump,
// which upsets the prediction of returns. That would be a third of the emulator's time.
asm(R"(
  .pushsection .text
  .globl lockstep_resume
  .hidden lockstep_resume
  .type lockstep_resume, @function
  .p2align 4
lockstep_resume:
  .irp register, rbp, rbx, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, %rax
  mov %rdi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
  pop %\register
  .endr
  mov %rsi, %rdx  # The transfer, as a result and as an argument.
  mov %rax, %rdi
  ret
  .size lockstep_resume, . - lockstep_resume
  .popsection
)");

Context make_context(void* top, std::size_t /*bytes*/, void (*start)(Transfer)) {
  constexpr int kSavedRegisters = 6;
  void** words = static_cast<void**>(top);
  words[-1] = nullptr;  // Where `start` would return to, which ends a backtrace.
  words[-2] = std::bit_cast<void*>(start);
  return static_cast<Context>(words - 2 - kSavedRegisters);
}

#else

Context make_context(void* top, std::size_t bytes, void (*start)(Transfer)) {
  return boost::context::detail::make_fcontext(top, bytes, start);
}

Transfer lockstep_resume(Context context, void* message) {
  return boost::context::detail::jump_fcontext(context, message);
}

#endif

}  // namespace lockstep::emulator
