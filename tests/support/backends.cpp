#include "tests/support/backends.h"

#include "harness/support/errors.h"

namespace lockstep::testing {

harness::Backend* open_backend(lockstep_backend kind) {
  if (kind == LOCKSTEP_BACKEND_HOST) {
    static const auto host = harness::make_host_backend();
    return host.get();
  }
  // Never destroyed: the CUDA runtime may be gone by then.
  static harness::Backend* const gpu = []() -> harness::Backend* {
    try {
      return harness::make_cuda_backend(false).release();
    } catch (const harness::MachineFailure&) {
      return nullptr;
    }
  }();
  return gpu;
}

}  // namespace lockstep::testing
