// The two builds of lockstep's own kernels, as implementations.
#pragma once

#include <lockstep/plugin.h>

namespace lockstep {

inline namespace emulated {
const lockstep_implementation* emulated_kernels();
}

inline namespace gpu {
/// Present only in a build with CUDA.
const lockstep_implementation* gpu_kernels();
}  // namespace gpu

}  // namespace lockstep
