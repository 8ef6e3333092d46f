// The stable split at sizes that generated cases seldom have: many tiles, groups and digits.
#include <gtest/gtest.h>
#include <lockstep/lockstep.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "tests/support/backends.h"

namespace lockstep::testing {
namespace {

using LOCKSTEP_ON_TARGET(StableSplit) = TargetTest;

std::vector<int> random_below(int bound, int count) {
  std::mt19937 draw(1);
  std::vector<int> values(static_cast<std::size_t>(count));
  for (int& value : values) value = static_cast<int>(draw() % static_cast<unsigned>(bound));
  return values;
}

std::vector<int> positions(int count) {
  std::vector<int> values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_F(LOCKSTEP_ON_TARGET(StableSplit), PartitionsInOneToThreePasses) {
  constexpr int kCount = 50'001;
  for (const int partitions : {1, 7, 1025, 2048, 2049, 70'000}) {
    const std::vector<int> ids = random_below(partitions, kCount);
    std::vector<int> expected = positions(kCount);
    std::ranges::stable_sort(expected, {}, [&](int position) { return ids[position]; });
    std::vector<std::int64_t> offsets(static_cast<std::size_t>(partitions) + 1);
    for (const int id : ids) ++offsets[id + 1];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

    // One multiprocessor makes groups of several tiles, and many make more groups than a thread scans.
    for (const int multiprocessors : {1, 100}) {
      DynamicPartitionPolicy policy;
      policy.multiprocessors = multiprocessors;
      const DynamicPartitionProblem problem{DType::Int32, kCount, 1, partitions};
      const auto plan = plan_dynamic_partition(problem, DynamicPartitionAlgorithm::Counting, policy);
      int* output = allocate<int>(kCount);
      const DynamicPartitionBuffers buffers{to_device(positions(kCount)), to_device(ids), output,
                                            allocate<std::int64_t>(offsets.size())};
      ASSERT_TRUE(dynamic_partition(problem, buffers, workspace(plan.workspace_bytes), stream(),
                                    DynamicPartitionAlgorithm::Counting, policy)
                      .ok());
      ASSERT_EQ(to_host(output, kCount), expected) << partitions;
      ASSERT_EQ(to_host(buffers.offsets, offsets.size()), offsets) << partitions;
    }
  }
}

}  // namespace
}  // namespace lockstep::testing
