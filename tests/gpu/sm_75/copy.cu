#include "tests/gpu/sm_75/copy.h"

namespace lockstep::testing {
namespace {

struct CopyKernel {
  static constexpr unsigned kMaxThreads = 1;
  const std::uint32_t* source;
  std::uint32_t* target;

  SIMT_DEVICE void run() const { *target = *source; }
};

}  // namespace

void copy_with_sm_75_code(simt::Launcher& launcher, const std::uint32_t* source, std::uint32_t* target) {
  launcher.launch({1, 1}, CopyKernel{source, target});
}

}  // namespace lockstep::testing
