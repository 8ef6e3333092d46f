// The mistakes that the emulator must report or expose.
#include <gmock/gmock.h>

#include <bit>
#include <set>
#include <string>
#include <vector>

#include "kernels/simt/simt.h"

namespace lockstep::testing {
namespace {

using ::testing::HasSubstr;

template <class Body>
struct LambdaKernel {
  static constexpr unsigned kMaxThreads = 1024;
  Body body;
  void run() const { body(); }
};

template <class Body>
std::string fault_of(const simt::LaunchShape& shape, Body body, std::uint64_t schedule = 0) {
  simt::Launcher launcher(std::bit_cast<Stream>(schedule));
  launcher.launch(shape, LambdaKernel<Body>{body});
  return launcher.status().message;
}

TEST(Emulator, ReportsABarrierThatSomeThreadsSkip) {
  const auto body = [] {
    if (simt::thread_index() < 40) simt::sync_block();
  };
  EXPECT_THAT(fault_of({2, 64}, body), HasSubstr("divergent barrier: only 40 of 64"));
}

TEST(Emulator, ReportsThreadsAtDifferentBarriers) {
  const auto body = [] {
    if (simt::thread_index() < 32) simt::sync_block();
    if (simt::thread_index() >= 32) simt::sync_block();
  };
  EXPECT_THAT(fault_of({1, 64}, body), HasSubstr("divergent barrier"));
}

TEST(Emulator, ReportsAWarpOperationWithLanesMissing) {
  const auto body = [] {
    if (simt::lane_index() != 7) simt::ballot(true);
  };
  EXPECT_THAT(fault_of({1, 32}, body), HasSubstr("wrong warp mask: only 31 of 32"));
}

TEST(Emulator, ReportsAClusterBarrierThatABlockSkips) {
  const auto body = [] {
    if (simt::block_index() == 1) return;
    simt::arrive_in_cluster();
    simt::wait_for_cluster();
  };
  EXPECT_THAT(fault_of({3, 32, 0, 3}, body), HasSubstr("only 64 of 96 threads of a cluster"));
}

TEST(Emulator, ReportsAReadOfABlockThatMayNotBeAlive) {
  const auto read_first = [] { simt::in_cluster_member(simt::shared_memory<int>(), 0); };
  EXPECT_THAT(fault_of({2, 32, 4, 2}, read_first), HasSubstr("before a barrier shows that it has started"));
  const auto no_last_barrier = [&] {
    simt::arrive_in_cluster();
    simt::wait_for_cluster();
    read_first();
  };
  for (std::uint64_t schedule = 0; schedule < 8; ++schedule)
    EXPECT_THAT(fault_of({2, 32, 4, 2}, no_last_barrier, schedule), HasSubstr("ends while another may read"));
}

TEST(Emulator, RunsAgainAfterAFault) {
  ASSERT_NE(fault_of({1, 20}, [] { simt::ballot(true); }), "");
  unsigned count = 0;
  EXPECT_EQ(fault_of({5, 64}, [&] { simt::atomic_add(&count, simt::warp_sum(1U)); }), "");
  EXPECT_EQ(count, 5 * 64 * 32);
}

TEST(Emulator, SchedulesRepeatWithTheirSeedAndDifferWithout) {
  const auto order = [](std::uint64_t seed) {
    std::vector<std::int64_t> threads(256);
    unsigned next = 0;
    fault_of({4, 64}, [&] { threads[simt::atomic_add(&next, 1)] = simt::grid_thread_index(); }, seed);
    return threads;
  };
  const std::vector<std::int64_t> first = order(1);
  EXPECT_EQ(std::set(first.begin(), first.end()).size(), 256);
  EXPECT_EQ(order(1), first);
  EXPECT_NE(order(2), first);
}

TEST(Emulator, SharedMemoryStartsDirty) {
  std::uint32_t seen = 0;
  fault_of({1, 1, 4}, [&] { seen = *simt::shared_memory<std::uint32_t>(); });
  EXPECT_NE(seen, 0);
}

}  // namespace
}  // namespace lockstep::testing
