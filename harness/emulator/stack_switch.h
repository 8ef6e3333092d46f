// Moves the processor from one stack to another.
#pragma once

#include <cstddef>

namespace lockstep::emulator {

using Context = void*;

/// A context that calls `start` when it is first resumed. `top` is a multiple of 16.
Context make_context(void* top, std::size_t bytes, void (*start)());

/// Saves the running context in `own`, and resumes `next`. Returns `result` once `own` is resumed, so that
/// its caller can end in a jump to it.
extern "C" const void* lockstep_switch(Context* own, Context next, const void* result);

}  // namespace lockstep::emulator
