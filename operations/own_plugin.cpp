// The entry point of lockstep.so: our kernels as a plugin.
#include "operations/own_kernels.h"

const lockstep_implementation* lockstep_plugin(lockstep_backend backend) {
  if (backend == LOCKSTEP_BACKEND_HOST) return lockstep::emulated_kernels();
#ifdef LOCKSTEP_WITH_CUDA
  return lockstep::gpu_kernels();
#else
  return nullptr;
#endif
}
