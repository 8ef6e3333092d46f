// `cluster` at the sizes that it is for, with its own thresholds. The properties lower those, and stay small.
#include <lockstep/segmented_topk.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <tuple>

#include "kernels/simt/simt.h"
#include "tests/support/backends.h"

namespace lockstep::testing {
namespace {

using Indices = std::vector<std::int32_t>;

/// The scores hold no NaN.
Indices best_of(const std::vector<float>& scores, std::int64_t length, std::int64_t k, bool largest) {
  Indices order(static_cast<std::size_t>(length));
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](std::int32_t a, std::int32_t b) {
    return scores[a] == scores[b] ? a < b : (scores[a] > scores[b]) == largest;
  });
  order.resize(static_cast<std::size_t>(k));
  return order;
}

/// Takes a normal draw and the position.
using Kind = std::function<float(float, std::int64_t)>;

const std::vector<Kind>& kinds() {
  static const std::vector<Kind> all{
      [](float x, std::int64_t) { return x; },
      [](float x, std::int64_t) { return std::round(x); },
      [](float x, std::int64_t i) { return i < 300 ? x : -INFINITY; },
      [](float x, std::int64_t i) { return i % 3 == 0 ? std::exp(3 * x) : -1e9F; },
      [](float x, std::int64_t i) { return i % 97 == 0 ? 1e-4F * x : -INFINITY; },
      [](float x, std::int64_t i) { return i < 40000 ? -1 - x * x : 0; },
      [](float x, std::int64_t) { return x < -2 ? -INFINITY : std::nextafter(-INFINITY, 0.0F); },
      [](float x, std::int64_t) { return 1 + 1e-6F * x; },
      [](float, std::int64_t i) { return static_cast<float>(i); }};
  return all;
}

/// Takes a while, and only then writes a length.
struct LateLengthKernel {
  static constexpr unsigned kMaxThreads = 1;
  std::uint32_t* idle;
  std::int32_t* length;
  std::int32_t value;

  SIMT_DEVICE void run() const {
    for (int step = 0; step < 1000; ++step) simt::publish(idle, simt::poll(idle) + 1);
    *length = value;
  }
};

using LOCKSTEP_ON_TARGET(Cluster) = TargetTest;

TEST_F(LOCKSTEP_ON_TARGET(Cluster), IsExactOnEveryKindOfRow) {
  struct Shape {
    std::int64_t cols, k, min_member_length;
  };
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  // One block; many; and few, which choose groups alone, then together.
  for (const auto& [cols, k, min_member_length] :
       {Shape{8191, 2048, 4096}, {70001, 8192, 8192}, {100003, 50, 40000}, {100003, 2048, 40000}}) {
    TopkPolicy policy;
    policy.min_member_length = min_member_length;
    for (std::size_t kind = 0; kind < kinds().size(); ++kind) {
      for (const DType dtype : {DType::Float32, DType::BFloat16}) {
        std::vector<float> scores;
        std::vector<std::uint16_t> halves;
        for (std::int64_t i = 0; i < cols; ++i) {
          const auto bits = std::bit_cast<std::uint32_t>(kinds()[kind](normal(random), i));
          scores.push_back(std::bit_cast<float>(dtype == DType::Float32 ? bits : bits & 0xffff0000U));
          halves.push_back(static_cast<std::uint16_t>(bits >> 16));
        }
        const TopkProblem problem{dtype, 1, cols, k, random() % 4 != 0, random() % 2 == 0};
        const void* input =
            dtype == DType::Float32 ? static_cast<void*>(to_device(scores)) : to_device(halves);
        auto* indices = allocate<std::int32_t>(static_cast<std::size_t>(k));
        const Status status =
            topk(problem, {input, nullptr, indices}, {}, stream(), TopkAlgorithm::Cluster, policy);
        if (status.code == StatusCode::Unsupported && k > 2048) continue;  // A card with less shared memory.
        ASSERT_TRUE(status.ok()) << status.message;

        Indices got = to_host(indices, static_cast<std::size_t>(k));
        Indices expected = best_of(scores, cols, k, problem.largest);
        if (!problem.sorted) {
          std::ranges::sort(got);
          std::ranges::sort(expected);
        }
        ASSERT_TRUE(got == expected) << name_of(dtype) << " cols=" << cols << " k=" << k << " kind " << kind;
      }
    }
  }
}

TEST_F(LOCKSTEP_ON_TARGET(Cluster), IsExactOnShortRowsOfHalvesWhereverTheyLie) {
  std::mt19937 random(3);
  std::normal_distribution<float> normal;
  SegmentedTopkPolicy policy;
  policy.max_lone_length = 32768;  // One row would otherwise get a cluster, and never the large block.
  // Around what a small block and a large one hold. The last is far longer than expected.
  for (const auto& [length, longest] : {std::pair<std::int64_t, std::int64_t>{5, 5},
                                        {4097, 4097},
                                        {16384, 16384},
                                        {20001, 20001},
                                        {40000, 100}}) {
    for (std::size_t kind = 0; kind < kinds().size(); ++kind) {
      const auto begin = static_cast<std::int64_t>(random() % 8);
      std::vector<float> scores;
      std::vector<std::uint16_t> halves(static_cast<std::size_t>(begin), 0x7f80);
      for (std::int64_t i = 0; i < length; ++i) {
        const auto bits = std::bit_cast<std::uint32_t>(kinds()[kind](normal(random), i));
        scores.push_back(std::bit_cast<float>(bits & 0xffff0000U));
        halves.push_back(static_cast<std::uint16_t>(bits >> 16));
      }
      const SegmentedTopkProblem problem{.dtype = DType::BFloat16,
                                         .size = begin + length,
                                         .segments = 1,
                                         .k = std::min<std::int64_t>(2 + random() % 2047, length),
                                         .largest = random() % 3 != 0,
                                         .sorted = false,
                                         .longest = longest};
      const auto k = static_cast<std::size_t>(problem.k);
      const auto* offsets = to_device<std::int64_t>({begin, begin + length});
      auto* values = allocate<std::uint16_t>(k);
      auto* indices = allocate<std::int32_t>(k);
      const Status status =
          segmented_topk(problem, {to_device(halves), offsets, offsets + 1, values, indices}, {}, stream(),
                         SegmentedTopkAlgorithm::Cluster, policy);
      ASSERT_TRUE(status.ok()) << status.message;

      SCOPED_TRACE(::testing::Message() << "length=" << length << " k=" << k << " kind " << kind);
      Indices got = to_host(indices, k);
      for (std::size_t rank = 0; const std::uint16_t value : to_host(values, k))
        ASSERT_EQ(value, halves.at(static_cast<std::size_t>(begin + got[rank++])));
      Indices expected = best_of(scores, length, problem.k, problem.largest);
      std::ranges::sort(got);
      std::ranges::sort(expected);
      ASSERT_TRUE(got == expected);
    }
  }
}

TEST_F(LOCKSTEP_ON_TARGET(Cluster), SeesALengthThatTheLastKernelWritesLate) {
  // Each of the three kernels, the first two with clusters. Positive floats rise as their bits do.
  for (const auto& [dtype, cols, k] : {std::tuple{DType::Float32, 20000, 1},
                                       {DType::Float32, 20000, 2},
                                       {DType::Float32, 16000, 2},
                                       {DType::BFloat16, 16000, 2}}) {
    std::vector<std::uint32_t> words(static_cast<std::size_t>(cols));
    std::vector<std::uint16_t> halves(static_cast<std::size_t>(cols));
    std::iota(words.begin(), words.end(), 0x3f800000U);
    std::iota(halves.begin(), halves.end(), 0x2000);
    auto* length = to_device<std::int32_t>({0});
    auto* idle = to_device<std::uint32_t>({0});
    auto* indices = allocate<std::int32_t>(2);
    const void* input = dtype == DType::Float32 ? static_cast<void*>(to_device(words)) : to_device(halves);
    for (const std::int32_t value : {cols, 100, 9000, cols - 1, 0, 7}) {
      simt::Launcher(stream()).launch({1, 1}, LateLengthKernel{idle, length, value});
      ASSERT_TRUE(topk({.dtype = dtype, .cols = cols, .k = k, .sorted = false, .ragged = true},
                       {.input = input, .indices = indices, .lengths = length}, {}, stream(),
                       TopkAlgorithm::Cluster)
                      .ok());
      EXPECT_EQ(std::ranges::max(to_host(indices, static_cast<std::size_t>(k))), value - 1);
    }
  }
}

TEST_F(LOCKSTEP_ON_TARGET(Cluster), IsExactOnASegmentLongerThanExpected) {
  std::vector<float> scores(200000);
  std::ranges::generate(scores,
                        [random = std::mt19937(2)]() mutable { return static_cast<float>(random()); });
  const auto* offsets = to_device<std::int64_t>({0, std::ssize(scores)});
  auto* indices = allocate<std::int32_t>(100);
  const Status status = segmented_topk({.size = std::ssize(scores), .segments = 1, .k = 100, .longest = 100},
                                       {to_device(scores), offsets, offsets + 1, nullptr, indices}, {},
                                       stream(), SegmentedTopkAlgorithm::Cluster);
  ASSERT_TRUE(status.ok()) << status.message;
  EXPECT_EQ(to_host(indices, 100), best_of(scores, std::ssize(scores), 100, true));
}

TEST_F(LOCKSTEP_ON_TARGET(Cluster), IsWhatAutoChoosesForDecoding) {
  if (simt::current_device().resident_clusters[2] == 0) GTEST_SKIP() << "needs a GPU with clusters";
  TopkPolicy whole = default_topk_policy();
  SegmentedTopkPolicy padded = default_segmented_topk_policy();
  whole.multiprocessors = padded.multiprocessors = 132;
  for (const DType dtype : {DType::Float32, DType::BFloat16, DType::Float16}) {
    for (const std::int64_t rows : {1, 7, 256}) {
      for (const std::int64_t cols : {4096, 50000, 262144}) {
        for (const std::int64_t k : {1, 50, 2048}) {
          SCOPED_TRACE(::testing::Message() << name_of(dtype) << ' ' << rows << 'x' << cols << " k=" << k);
          EXPECT_EQ(plan_topk({dtype, rows, cols, k}, TopkAlgorithm::Auto, whole).algorithm,
                    TopkAlgorithm::Cluster);
          const SegmentedTopkProblem problem{
              .dtype = dtype, .size = rows * cols, .segments = rows, .k = k, .longest = cols};
          EXPECT_EQ(plan_segmented_topk(problem, SegmentedTopkAlgorithm::Auto, padded).algorithm,
                    SegmentedTopkAlgorithm::Cluster);
        }
      }
    }
  }
}

TEST_F(LOCKSTEP_ON_TARGET(Cluster), LeavesSegmentsThatMayBeHugeToBinned) {
  for (const std::int64_t segments : {1, 200}) {
    const SegmentedTopkProblem problem{.size = 1 << 26, .segments = segments, .k = 10};
    EXPECT_EQ(plan_segmented_topk(problem).algorithm, SegmentedTopkAlgorithm::Binned);
  }
  const SegmentedTopkProblem uneven{.size = 1 << 20, .segments = 200, .k = 10};
  EXPECT_EQ(plan_segmented_topk(uneven, SegmentedTopkAlgorithm::Cluster).status.code,
            StatusCode::Unsupported);
}

}  // namespace
}  // namespace lockstep::testing
