// Moves the processor from one stack to another.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>

namespace lockstep::emulator {

using Context = boost::context::detail::fcontext_t;
/// What a resumed context gets: the one that was left, and its message.
using Transfer = boost::context::detail::transfer_t;

/// A context that calls `start` when it is first resumed. `top` is a multiple of 16.
Context make_context(void* top, std::size_t bytes, void (*start)(Transfer));

extern "C" Transfer lockstep_resume(Context context, void* message);

}  // namespace lockstep::emulator
