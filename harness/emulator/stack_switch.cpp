#include "harness/emulator/stack_switch.h"

#include <bit>
#include <boost/context/detail/fcontext.hpp>

namespace lockstep::emulator {

#ifdef __x86_64__

// Boost's switch also saves the modes of floating point, which no kernel changes, and cannot be its caller's
// last step. This one lands straight in the next thread's kernel. It does so by a jump, since a return would
// be predicted to go where the last thread came from.
asm(R"(
  .pushsection .text
  .globl lockstep_switch
  .hidden lockstep_switch
  .type lockstep_switch, @function
  .p2align 4
lockstep_switch:
  .irp register, rdx, rbp, rbx, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp, rax, rcx
  pop %\register
  .endr
  jmp *%rcx
  .size lockstep_switch, . - lockstep_switch
  .popsection
)");

Context make_context(void* top, std::size_t /*bytes*/, void (*start)()) {
  constexpr int kSavedRegisters = 7;
  void** words = static_cast<void**>(top);
  words[-1] = nullptr;  // Where `start` would return to, which ends a backtrace.
  words[-2] = std::bit_cast<void*>(start);
  return static_cast<Context>(words - 2 - kSavedRegisters);
}

#else

Context make_context(void* top, std::size_t bytes, void (*start)()) {
  using namespace boost::context::detail;
  // The new context is entered once, to be told what to call.
  const auto enter = [](transfer_t creator) {
    const auto function = *static_cast<void (**)()>(creator.data);
    const transfer_t left = jump_fcontext(creator.fctx, nullptr);
    *static_cast<Context*>(left.data) = left.fctx;
    function();
  };
  return jump_fcontext(make_fcontext(top, bytes, enter), &start).fctx;
}

const void* lockstep_switch(Context* own, Context next, const void* result) {
  const auto left = boost::context::detail::jump_fcontext(next, own);
  *static_cast<Context*>(left.data) = left.fctx;
  return result;
}

#endif

}  // namespace lockstep::emulator
