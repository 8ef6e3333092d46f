// Our kernels behind XLA's foreign-function interface, for _jax_kernels.py.
#pragma once

#include <nanobind/nanobind.h>

namespace lockstep::python {

/// The handler for each of JAX's platforms, as a capsule. Empty in a build without jaxlib's headers.
nanobind::dict xla_handlers();

}  // namespace lockstep::python
