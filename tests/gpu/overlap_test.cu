// A kernel may start early only if its own code waits for its predecessor.
#include "tests/gpu/sm_75/copy.h"
#include "tests/support/backends.h"

namespace lockstep::testing {
namespace {

constexpr std::uint32_t kSteps = 10000;

struct SlowCountKernel {
  static constexpr unsigned kMaxThreads = 1;
  std::uint32_t* count;

  SIMT_DEVICE void run() const {
    for (std::uint32_t step = 0; step < kSteps; ++step) simt::publish(count, simt::poll(count) + 1);
  }
};

using GpuOverlap = TargetTest;

TEST_F(GpuOverlap, CodeForAnOlderCardStartsAfterItsPredecessor) {
  auto* count = to_device<std::uint32_t>({0});
  auto* copy = allocate<std::uint32_t>(1);
  // The first launch of a kernel loads it, which waits for the device anyway.
  for (std::uint32_t round = 1; round <= 3; ++round) {
    simt::Launcher launcher(stream());
    launcher.launch({1, 1}, SlowCountKernel{count});
    copy_with_sm_75_code(launcher, count, copy);
    ASSERT_TRUE(launcher.status().ok()) << launcher.status().message;
    EXPECT_EQ(to_host(copy, 1)[0], round * kSteps);
  }
}

}  // namespace
}  // namespace lockstep::testing
