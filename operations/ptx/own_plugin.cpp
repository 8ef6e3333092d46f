#include "operations/own_kernels.h"

const lockstep_implementation* lockstep_plugin(lockstep_backend backend) {
  return backend == LOCKSTEP_BACKEND_CUDA ? lockstep::gpu_kernels() : nullptr;
}
