// Calls our kernels on Python's arrays.
#pragma once

#include <cstdint>

#include "python/native/arrays.h"

namespace lockstep::python {

/// Plans the call, takes its workspace from `library`, one of _arrays.py, and enqueues it. Arrays in host
/// memory go to the emulator. `attributes` maps names to integers or lists of them, and `status` is an int32
/// array or None. The caller answers for the outputs' shapes. Returns nothing, or the limit that the
/// algorithm ran into.
nb::object call(const char* op, const char* algorithm, const nb::sequence& inputs,
                const nb::sequence& outputs, const nb::dict& attributes, nb::handle status,
                std::uintptr_t stream, nb::handle library);

}  // namespace lockstep::python
