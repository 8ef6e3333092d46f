// Top-k as a program calls it. The properties cover its results; these cover its interface.
#include <gmock/gmock.h>
#include <lockstep/topk.h>

#include "tests/support/backends.h"

namespace lockstep::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using LOCKSTEP_ON_TARGET(Topk) = TargetTest;

TEST_F(LOCKSTEP_ON_TARGET(Topk), OverlappingRowsMakeASlidingWindow) {
  const TopkProblem problem{.rows = 3, .cols = 3, .k = 1, .row_stride = 1};
  auto* values = allocate<float>(3);
  auto* indices = allocate<std::int32_t>(3);
  const Status status = topk(problem, {to_device<float>({1, 7, 3, 2, 9}), values, indices},
                             workspace(plan_topk(problem).workspace_bytes), stream());
  ASSERT_TRUE(status.ok()) << status.message;
  EXPECT_THAT(to_host(values, 3), ElementsAre(7, 7, 9));
  EXPECT_THAT(to_host(indices, 3), ElementsAre(1, 0, 2));
}

TEST_F(LOCKSTEP_ON_TARGET(Topk), RowsBringTheirOwnLengthAndK) {
  TopkProblem problem{.rows = 3, .cols = 4, .k = 3, .ragged = true};
  const TopkBuffers buffers{.input = to_device<float>({1, 2, 9, 9, 5, 8, 6, 7, 3, 4, 3, 4}),
                            .indices = allocate<std::int32_t>(9),
                            .lengths = to_device<std::int32_t>({2, 100, -1}),
                            .ks = to_device<std::int32_t>({3, 1, 3})};
  const Workspace scratch = workspace(plan_topk(problem).workspace_bytes);
  const Status status = topk(problem, buffers, scratch, stream());
  ASSERT_TRUE(status.ok()) << status.message;
  EXPECT_THAT(to_host(static_cast<std::int32_t*>(buffers.indices), 9),
              ElementsAre(1, 0, -1, 1, -1, -1, -1, -1, -1));

  problem.ragged = false;
  EXPECT_THAT(topk(problem, buffers, scratch, stream()).message, HasSubstr("ragged"));
}

TEST_F(LOCKSTEP_ON_TARGET(Topk), BadArgumentsNameTheirCause) {
  const auto cause = [](const TopkProblem& problem) {
    const Status status = plan_topk(problem).status;
    EXPECT_EQ(status.code, StatusCode::InvalidArgument);
    return std::string(status.message);
  };
  constexpr std::int64_t kHuge = std::int64_t{1} << 40;
  EXPECT_THAT(cause({.cols = 4, .k = -1}), HasSubstr("k is negative"));
  EXPECT_THAT(cause({.cols = 4, .k = 5}), HasSubstr("k is above"));
  EXPECT_THAT(cause({.rows = -1, .cols = 4}), HasSubstr("negative"));
  EXPECT_THAT(cause({.cols = 4, .row_stride = -4}), HasSubstr("negative"));
  EXPECT_THAT(cause({.rows = kHuge, .cols = kHuge}), HasSubstr("2^48"));
  EXPECT_THAT(cause({.dtype = DType::Bool}), HasSubstr("dtype"));
  EXPECT_THAT(cause({.cols = (std::int64_t{1} << 31) + 1, .k = 1}), HasSubstr("too narrow"));
  EXPECT_TRUE(plan_topk({.cols = std::int64_t{1} << 31, .k = 1}).status.ok());
}

TEST_F(LOCKSTEP_ON_TARGET(Topk), BadBuffersAreRefusedBeforeAnyLaunch) {
  const TopkProblem problem{.cols = 4, .k = 2};
  auto* memory = allocate<char>(64);
  const auto cause = [&](const TopkBuffers& buffers, TopkAlgorithm algorithm = TopkAlgorithm::Warp) {
    return std::string(topk(problem, buffers, {}, stream(), algorithm).message);
  };
  EXPECT_THAT(cause({nullptr, memory, memory + 32}), HasSubstr("null"));
  EXPECT_THAT(cause({memory + 1, memory + 16, memory + 32}), HasSubstr("aligned"));
  EXPECT_THAT(cause({memory, memory + 16, memory + 32}, TopkAlgorithm::Sort), HasSubstr("workspace"));
  EXPECT_TRUE(topk({.cols = 4, .k = 0}, {}, {}, stream()).ok());
}

TEST_F(LOCKSTEP_ON_TARGET(Topk), HeapHoldsTheClassicLimits) {
  const auto code = [](DType dtype, std::int64_t k) {
    return plan_topk({.dtype = dtype, .cols = 10000, .k = k}, TopkAlgorithm::Heap).status.code;
  };
  EXPECT_EQ(code(DType::Float32, 3072), StatusCode::Ok);
  EXPECT_EQ(code(DType::Float32, 3073), StatusCode::Unsupported);
  EXPECT_EQ(code(DType::Int64, 2048), StatusCode::Ok);
  EXPECT_EQ(code(DType::Int64, 2049), StatusCode::Unsupported);
}

TEST_F(LOCKSTEP_ON_TARGET(Topk), ClassicFollowsItsRule) {
  const auto chosen = [](std::int64_t cols, std::int64_t k) {
    return plan_topk({.cols = cols, .k = k}, TopkAlgorithm::Classic).algorithm;
  };
  EXPECT_EQ(chosen(1000, 99), TopkAlgorithm::Sort);
  EXPECT_EQ(chosen(1001, 99), TopkAlgorithm::Heap);
  EXPECT_EQ(chosen(1001, 100), TopkAlgorithm::Sort);
}

TEST_F(LOCKSTEP_ON_TARGET(Topk), AutoTakesTheFirstRuleThatHoldsAndIsSupported) {
  TopkPolicy policy;
  policy.rules = {{TopkAlgorithm::Heap, {at_least(TopkFeature::K, 5), at_most(TopkFeature::K, 6)}},
                  {TopkAlgorithm::Warp, {}}};
  const auto chosen = [&](std::int64_t cols, std::int64_t k) {
    return plan_topk({.cols = cols, .k = k}, TopkAlgorithm::Auto, policy).algorithm;
  };
  EXPECT_EQ(chosen(100, 5), TopkAlgorithm::Heap);
  EXPECT_EQ(chosen(100, 7), TopkAlgorithm::Warp);
  EXPECT_EQ(chosen(513, 7), TopkAlgorithm::FilterSplit);
}

TEST_F(LOCKSTEP_ON_TARGET(Topk), AutoPassesOverARuleThatNeedsTooMuchWorkspace) {
  TopkPolicy policy;
  policy.rules = {{TopkAlgorithm::Sort, {}}, {TopkAlgorithm::Filter, {}}};
  EXPECT_EQ(plan_topk({.rows = 8, .cols = 4096, .k = 8}, TopkAlgorithm::Auto, policy).algorithm,
            TopkAlgorithm::Sort);
  EXPECT_EQ(plan_topk({.rows = 800, .cols = 4096, .k = 8}, TopkAlgorithm::Auto, policy).algorithm,
            TopkAlgorithm::Filter);
}

TEST_F(LOCKSTEP_ON_TARGET(Topk), AutoKeepsItsWorkspaceWithinItsBounds) {
  TopkPolicy policy = default_topk_policy();
  policy.multiprocessors = 132;
  for (const DType dtype : {DType::UInt8, DType::BFloat16, DType::Float32, DType::Int64}) {
    for (const std::int64_t rows : {1, 7, 64, 1000, 16384}) {
      for (const std::int64_t cols : {300, 4096, 40000, 140000, 1 << 20, 1 << 27}) {
        for (const std::int64_t k : {std::int64_t{1}, cols / 128, cols / 16, cols / 2, cols}) {
          const auto plan = plan_topk({dtype, rows, cols, k}, TopkAlgorithm::Auto, policy);
          const std::int64_t input = rows * cols * size_of(dtype);
          const std::int64_t bound =
              k * 16 <= cols ? input / 4 : 2 * (input + rows * k * (size_of(dtype) + 4));
          ASSERT_TRUE(plan.status.ok());
          EXPECT_LE(plan.workspace_bytes, bound + (1 << 20))
              << name_of(dtype) << ' ' << rows << 'x' << cols << " k=" << k;
        }
      }
    }
  }
}

TEST_F(LOCKSTEP_ON_TARGET(Topk), TheBuiltInPolicyChoosesAsItsCopyWhichSkipsNoRule) {
  const TopkPolicy copy = default_topk_policy();  // NOLINT(performance-unnecessary-copy-initialization)
  for (const DType dtype : {DType::UInt8, DType::BFloat16, DType::Int32, DType::Float64}) {
    for (std::int64_t rows = 1; rows < 100000; rows *= 3) {
      for (std::int64_t cols = 8; cols < 1 << 24; cols += cols / 2) {
        for (std::int64_t k = 1; k <= cols; k *= 3) {
          const TopkProblem problem{
              .dtype = dtype, .rows = rows, .cols = cols, .k = k, .sorted = (rows + cols) % 2 == 0};
          ASSERT_EQ(plan_topk(problem).algorithm, plan_topk(problem, TopkAlgorithm::Auto, copy).algorithm)
              << name_of(dtype) << ' ' << rows << 'x' << cols << " k=" << k;
        }
      }
    }
  }
}

TEST_F(LOCKSTEP_ON_TARGET(Topk), AutoSharesOutTheWholeSelectionOfAVeryLongRow) {
  TopkPolicy policy = default_topk_policy();
  policy.multiprocessors = 132;
  for (const std::int64_t cols : {50000000, 1 << 26, 1 << 30}) {
    for (const std::int64_t k : {8, 200, 1024, 100000}) {
      EXPECT_EQ(plan_topk({.cols = cols, .k = k}, TopkAlgorithm::Auto, policy).algorithm,
                TopkAlgorithm::FilterSplit)
          << cols << " k=" << k;
    }
  }
}

// With two lanes a row, network's accesses are scattered, and it takes over twice the time.
TEST_F(LOCKSTEP_ON_TARGET(Topk), AutoSortsManyRowsOfUpTo64InWarps) {
  TopkPolicy policy = default_topk_policy();
  policy.multiprocessors = 132;
  for (const std::int64_t cols : {56, 64}) {
    EXPECT_EQ(plan_topk({.rows = 65536, .cols = cols, .k = cols}, TopkAlgorithm::Auto, policy).algorithm,
              TopkAlgorithm::Warp);
  }
}

TEST_F(LOCKSTEP_ON_TARGET(Topk), RulesScaleToASmallerCard) {
  TopkPolicy policy;
  policy.rules = {{TopkAlgorithm::Heap, {at_least(TopkFeature::Rows, 100), at_most(TopkFeature::Cols, 50)}}};
  policy.multiprocessors = 33;
  const auto is_heap = [&](std::int64_t rows) {
    return plan_topk({.rows = rows, .cols = 50, .k = 1}, TopkAlgorithm::Auto, policy).algorithm ==
           TopkAlgorithm::Heap;
  };
  EXPECT_FALSE(is_heap(99));
  policy.fitted_multiprocessors = 132;
  EXPECT_TRUE(is_heap(25));
  EXPECT_FALSE(is_heap(24));
}

}  // namespace
}  // namespace lockstep::testing
