// Calls our kernels on Python's arrays.
#pragma once

#include <cstdint>
#include <string>

#include "python/native/arrays.h"

namespace lockstep::python {

/// Makes a KernelCall, with workspace from `library`, one of _arrays.py. `attributes` maps names to integers
/// or lists of them. The caller answers for the outputs' shapes.
void call(const char* op, std::string algorithm, const nb::sequence& inputs, const nb::sequence& outputs,
          const nb::dict& attributes, bool validate, std::uintptr_t stream, nb::handle library);

}  // namespace lockstep::python
