// Launches on the PTX interpreter, for Triton's kernels.
#pragma once

#include <nanobind/nanobind.h>

namespace lockstep::python {

/// Adds launch_ptx to the module.
void define_ptx(nanobind::module_& module);

}  // namespace lockstep::python
