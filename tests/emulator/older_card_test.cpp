// Top-k on a card with the limits of sm_75: 64 KB of shared memory, and no clusters.
#include <gtest/gtest.h>
#include <lockstep/topk.h>

#include <vector>

#include "kernels/simt/host/emulator.h"

namespace lockstep::testing {
namespace {

class OlderCard : public ::testing::Test {
 protected:
  static constexpr std::size_t kSharedBytes = 65536;
  void SetUp() override { emulator::card() = {.max_shared_bytes = kSharedBytes, .max_cluster_size = 1}; }
  void TearDown() override { emulator::card() = {}; }
};

TEST_F(OlderCard, FilterSplitFitsInSharedMemory) {
  TopkPolicy policy;
  for (const DType dtype : {DType::UInt8, DType::BFloat16, DType::Float32, DType::Int64}) {
    for (const std::int64_t cols : {std::int64_t{1} << 20, std::int64_t{1} << 32}) {
      for (const std::int64_t k : {std::int64_t{1}, std::int64_t{2048}, std::int64_t{4096}, cols / 2}) {
        for (const std::int64_t margin : {100, 400}) {
          policy.margin_percent = margin;
          const auto plan = plan_topk({.dtype = dtype, .cols = cols, .k = k, .index_dtype = DType::Int64},
                                      TopkAlgorithm::FilterSplit, policy);
          ASSERT_TRUE(plan.status.ok());
          EXPECT_LE(plan.shared_bytes, kSharedBytes) << name_of(dtype) << ' ' << cols << " k=" << k;
        }
      }
    }
  }
}

TEST_F(OlderCard, ClusterGivesALongRowOneBlock) {
  std::vector<float> scores(300000);
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i] = static_cast<float>(i * 7 % scores.size());
  std::vector<std::int32_t> indices(2048);
  const Status status =
      topk({.cols = std::ssize(scores), .k = std::ssize(indices)},
           {.input = scores.data(), .indices = indices.data()}, {}, {}, TopkAlgorithm::Cluster);
  ASSERT_TRUE(status.ok()) << status.message;
  for (float expected = 299999; const std::int32_t index : indices) ASSERT_EQ(scores[index], expected--);
}

TEST_F(OlderCard, AutoPassesOverClusterForFewLongRows) {
  TopkPolicy policy;
  policy.rules = {{TopkAlgorithm::Cluster, {}}};
  policy.multiprocessors = 40;
  const auto chosen = [&](std::int64_t rows, std::int64_t cols) {
    return plan_topk({.rows = rows, .cols = cols, .k = 50}, TopkAlgorithm::Auto, policy).algorithm;
  };
  EXPECT_EQ(chosen(1, 1 << 20), TopkAlgorithm::FilterSplit);
  EXPECT_EQ(chosen(1, 1 << 15), TopkAlgorithm::Cluster);
  EXPECT_EQ(chosen(40, 1 << 20), TopkAlgorithm::Cluster);
}

}  // namespace
}  // namespace lockstep::testing
