// Every operation on just under 2^31, just over 2^31 and over 2^32 elements. The inputs follow formulas, so
// the answers do too, and both are worked out on the device.
#include <lockstep/lockstep.h>

#include <algorithm>
#include <array>

#include "tests/support/backends.h"

namespace lockstep::testing {
namespace {

using std::int64_t;
using std::uint8_t;

template <class Function>
__global__ void for_each_kernel(int64_t count, Function function) {
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += int64_t{gridDim.x} * blockDim.x)
    function(i);
}

/// Depends on every bit of the position, so an index that wraps round reads another value.
__host__ __device__ uint8_t pattern(int64_t position) {
  return static_cast<uint8_t>(position % 251);
}

}  // namespace

// nvcc wants the functions around device lambdas to be public and outside any unnamed namespace.
class HugeInputs : public BackendTest<LOCKSTEP_BACKEND_CUDA>, public ::testing::WithParamInterface<int64_t> {
 public:
  void SetUp() override {
    BackendTest::SetUp();
    std::size_t free = 0;
    std::size_t total = 0;
    if (!IsSkipped() && (cudaMemGetInfo(&free, &total) != cudaSuccess || total < std::size_t{70} << 30))
      GTEST_SKIP() << "needs a GPU with 70 GiB";
  }

  template <class T, class ValueAt>
  T* make(int64_t count, ValueAt value_at) {
    T* values = allocate<T>(count);
    for_each_kernel<<<4096, 256, 0, stream()>>>(
        count, [=] __device__(int64_t i) { values[i] = static_cast<T>(value_at(i)); });
    return values;
  }

  uint8_t* make_pattern(int64_t count) {
    return make<uint8_t>(count, [] __device__(int64_t i) { return pattern(i); });
  }

  template <class T, class Expected>
  void expect_all(T* values, int64_t count, Expected expected) {
    auto* first_wrong = to_device<unsigned long long>({~0ULL});
    for_each_kernel<<<4096, 256, 0, stream()>>>(count, [=] __device__(int64_t i) {
      if (values[i] != static_cast<T>(expected(i))) atomicMin(first_wrong, i);
      values[i] = static_cast<T>(~expected(i));  // So that the next algorithm cannot pass on these.
    });
    EXPECT_EQ(to_host(first_wrong, 1)[0], ~0ULL) << "the first wrong position";
  }

  /// Runs every algorithm that supports the problem, and `check()` after each.
  template <class Problem, class Buffers, class Algorithm, class Policy, class Check>
  void run_all(Plan<Algorithm> (*plan)(const Problem&, Algorithm, const Policy&),
               Status (*call)(const Problem&, const Buffers&, Workspace, Stream, Algorithm, const Policy&),
               const Policy& policy, const std::type_identity_t<Problem>& problem,
               const std::type_identity_t<Buffers>& buffers, Check check,
               std::type_identity_t<std::vector<Algorithm>> too_costly = {}) {
    too_costly.push_back(Algorithm::Classic);
    for (const char* name : Names<Algorithm>::kAll) {
      SCOPED_TRACE(name);
      const Algorithm algorithm = *from_name<Algorithm>(name);
      const Plan<Algorithm> planned = plan(problem, algorithm, policy);
      const bool left_out =
          planned.status.code == StatusCode::Unsupported || std::ranges::count(too_costly, algorithm) > 0;
      if (left_out && algorithm != Algorithm::Auto) continue;
      const harness::DeviceMemory memory = backend->allocate(planned.workspace_bytes);
      const Status status =
          call(problem, buffers, {memory.get(), planned.workspace_bytes}, stream(), algorithm, policy);
      ASSERT_TRUE(status.ok()) << status.message;
      check();
    }
  }

  void topk_of_one_row(int64_t n) {
    // The pattern stays below 251. Ten peaks near the end win, and then the first elements of value 250.
    auto* data = make<uint8_t>(
        n, [=] __device__(int64_t i) { return i >= n - 100 && (n - i) % 10 == 0 ? 255 : pattern(i); });
    constexpr int64_t kK = 20000;
    auto* values = allocate<uint8_t>(kK);
    auto* indices = allocate<int64_t>(kK);
    const auto index_at = [=] __device__(int64_t rank) {
      return rank < 10 ? n - 100 + 10 * rank : 250 + 251 * (rank - 10);
    };
    const auto value_at = [] __device__(int64_t rank) { return rank < 10 ? 255 : 250; };
    for (const int64_t k : {int64_t{50}, kK}) {
      const auto check = [&] {
        expect_all(indices, k, index_at);
        expect_all(values, k, value_at);
      };
      // A single block would take these many seconds.
      run_all(plan_topk, topk, default_topk_policy(),
              {.dtype = DType::UInt8, .cols = n, .k = k, .index_dtype = DType::Int64},
              {data, values, indices}, check,
              {TopkAlgorithm::Heap, TopkAlgorithm::Sort, TopkAlgorithm::Filter});
      const auto* offsets = to_device<int64_t>({0, n});
      run_all(plan_segmented_topk, segmented_topk, default_segmented_topk_policy(),
              {.dtype = DType::UInt8, .size = n, .segments = 1, .k = k, .index_dtype = DType::Int64},
              {data, offsets, offsets + 1, values, indices}, check, {SegmentedTopkAlgorithm::Sort});
    }
  }

  void topk_of_many_rows(int64_t n) {
    constexpr int64_t kCols = 502;  // Two periods of the pattern, and rows that start anywhere in it.
    constexpr int64_t kStride = 503;
    const int64_t rows = n / kStride;
    auto* data = make_pattern(n);
    auto* values = allocate<uint8_t>(2 * rows);
    auto* indices = allocate<int>(2 * rows);
    const auto index_at = [] __device__(int64_t slot) {
      return 250 - pattern(slot / 2 * kStride) + 251 * (slot % 2);
    };
    const auto check = [&] { expect_all(indices, 2 * rows, index_at); };
    run_all(plan_topk, topk, default_topk_policy(),
            {.dtype = DType::UInt8, .rows = rows, .cols = kCols, .k = 2, .row_stride = kStride},
            {data, values, indices}, check, {TopkAlgorithm::FilterSplit});
    const auto* bounds =
        make<int64_t>(2 * rows, [] __device__(int64_t i) { return i / 2 * kStride + i % 2 * kCols; });
    run_all(plan_segmented_topk, segmented_topk, default_segmented_topk_policy(),
            {.dtype = DType::UInt8, .size = n, .segments = rows, .k = 2},
            {data, bounds, bounds + 1, values, indices, nullptr, 2}, check);
  }

  void search_many_queries(int64_t n) {
    auto* queries = make_pattern(n);
    auto* table = make<uint8_t>(100, [] __device__(int64_t i) { return 2 * i; });
    auto* boundaries = make<float>(100, [] __device__(int64_t i) { return 2 * i; });
    auto* positions = allocate<int>(n);
    const auto position_at = [] __device__(int64_t i) { return min(pattern(i) / 2 + 1, 100); };
    const auto check = [&] { expect_all(positions, n, position_at); };
    run_all(plan_searchsorted, searchsorted, default_searchsorted_policy(),
            {DType::UInt8, 1, 100, n, Side::Right}, {table, queries, positions}, check);
    run_all(plan_bucketize, bucketize, default_bucketize_policy(), {DType::UInt8, n, 100},
            {queries, boundaries, positions}, check);
  }

  void search_huge_table(int64_t n) {
    const int64_t run = n / 250 + 1;
    auto* table = make<uint8_t>(n, [=] __device__(int64_t i) { return i / run; });
    auto* positions = allocate<int64_t>(251);
    const auto position_at = [=] __device__(int64_t i) { return i * run < n ? i * run : n; };
    run_all(plan_searchsorted, searchsorted, default_searchsorted_policy(),
            {DType::UInt8, 1, n, 251, Side::Left, DType::Int64}, {table, make_pattern(251), positions},
            [&] { expect_all(positions, 251, position_at); });
  }

  void split_and_concat(int64_t rows, int64_t first, int64_t second) {
    const int64_t cols = first + second;
    const std::array shape{rows, cols};
    const std::array sizes{first, second};
    auto* whole = make_pattern(rows * cols);
    const auto first_at = [=] __device__(int64_t i) { return pattern(i / first * cols + i % first); };
    const auto second_at = [=] __device__(int64_t i) {
      return pattern(i / second * cols + first + i % second);
    };
    const auto whole_at = [] __device__(int64_t i) { return pattern(i); };
    const std::array<const void*, 2> sources{make<uint8_t>(rows * first, first_at),
                                             make<uint8_t>(rows * second, second_at)};
    const std::array<void*, 2> targets{allocate<uint8_t>(rows * first), allocate<uint8_t>(rows * second)};
    run_all(plan_split_v, split_v, default_split_v_policy(), {DType::UInt8, shape, 1, sizes},
            {whole, targets}, [&] {
              expect_all(static_cast<uint8_t*>(targets[0]), rows * first, first_at);
              expect_all(static_cast<uint8_t*>(targets[1]), rows * second, second_at);
            });
    expect_all(whole, rows * cols, whole_at);
    run_all(plan_concat, concat, default_concat_policy(), {DType::UInt8, shape, 1, sizes}, {sources, whole},
            [&] { expect_all(whole, rows * cols, whole_at); });
  }

  void stitch_scalars(int64_t n) {
    // Two inputs share one array of indices, which name the rows of the output backwards.
    const int64_t rows = n / 2;
    auto* data = make_pattern(2 * rows);
    auto* indices = make<int64_t>(rows, [=] __device__(int64_t i) { return rows - 1 - i; });
    auto* output = allocate<uint8_t>(rows);
    const std::array counts{rows, rows};
    const std::array inputs{StitchInput{indices, data, DType::Int64},
                            StitchInput{indices, data + rows, DType::Int64}};
    const auto value_at = [=] __device__(int64_t row) { return pattern(2 * rows - 1 - row); };
    run_all(plan_dynamic_stitch, dynamic_stitch, default_dynamic_stitch_policy(),
            {DType::UInt8, rows, 1, counts}, {inputs, output}, [&] { expect_all(output, rows, value_at); });
  }

  void stitch_slices(int64_t n) {
    constexpr int64_t kWidth = 13;
    const int64_t rows = n / kWidth;
    auto* output = allocate<uint8_t>(rows * kWidth);
    const std::array counts{rows};
    const std::array inputs{StitchInput{make<int>(rows, [=] __device__(int64_t i) { return rows - 1 - i; }),
                                        make_pattern(rows * kWidth)}};
    const auto value_at = [=] __device__(int64_t i) {
      return pattern((rows - 1 - i / kWidth) * kWidth + i % kWidth);
    };
    run_all(plan_dynamic_stitch, dynamic_stitch, default_dynamic_stitch_policy(),
            {DType::UInt8, rows, kWidth, counts, true}, {inputs, output},
            [&] { expect_all(output, rows * kWidth, value_at); });
  }

  void partition(int64_t n, int64_t width) {
    const int64_t each = n / width / 3;
    auto* output = allocate<uint8_t>(3 * each * width);
    auto* offsets = allocate<int64_t>(4);
    const auto* ids = make<int>(3 * each, [] __device__(int64_t i) { return i % 3; });
    const auto value_at = [=] __device__(int64_t i) {
      return pattern((i / width % each * 3 + i / width / each) * width + i % width);
    };
    const auto offset_at = [=] __device__(int64_t id) { return id * each; };
    std::vector<DynamicPartitionAlgorithm> too_costly;
    if (3 * each > UINT32_MAX)
      too_costly = {DynamicPartitionAlgorithm::Sort};  // Its workspace would be 100 GiB.
    run_all(
        plan_dynamic_partition, dynamic_partition, default_dynamic_partition_policy(),
        {DType::UInt8, 3 * each, width, 3}, {make_pattern(3 * each * width), ids, output, offsets},
        [&] {
          expect_all(output, 3 * each * width, value_at);
          expect_all(offsets, 4, offset_at);
        },
        too_costly);
  }

  void find_true(int64_t n) {
    constexpr int64_t kCols = 1000;
    const std::array shape{n / kCols, kCols};
    const int64_t size = shape[0] * kCols;
    const int64_t found = (size + 6) / 7;
    auto* coordinates = allocate<int64_t>(2 * found);
    auto* count = allocate<int64_t>(1);
    const auto coordinate_at = [] __device__(int64_t i) {
      return i % 2 == 0 ? i / 2 * 7 / kCols : i / 2 * 7 % kCols;
    };
    run_all(plan_where, where, default_where_policy(), {DType::Bool, shape, found},
            {make<bool>(size, [] __device__(int64_t i) { return i % 7 == 0; }), coordinates, count}, [&] {
              expect_all(coordinates, 2 * found, coordinate_at);
              EXPECT_EQ(to_host(count, 1)[0], found);
            });
    // The count passes 2^32 too, although nothing is stored.
    run_all(plan_where, where, default_where_policy(), {DType::Bool, shape, 0},
            {make<bool>(size, [] __device__(int64_t) { return true; }), nullptr, count},
            [&] { EXPECT_EQ(to_host(count, 1)[0], size); });
  }
};

TEST_P(HugeInputs, TopkAndSegmentedTopkOfOneRow) {
  topk_of_one_row(GetParam());
}
TEST_P(HugeInputs, TopkAndSegmentedTopkOfManyRows) {
  topk_of_many_rows(GetParam());
}
TEST_P(HugeInputs, SearchsortedAndBucketizeOfManyQueries) {
  search_many_queries(GetParam());
}
TEST_P(HugeInputs, SearchsortedInAHugeTable) {
  search_huge_table(GetParam());
}
TEST_P(HugeInputs, SplitAndConcatOfNarrowParts) {
  split_and_concat(GetParam() / 14, 7, 7);
}
TEST_P(HugeInputs, SplitAndConcatOfOneRow) {
  split_and_concat(1, GetParam() - 5, 5);
}
TEST_P(HugeInputs, StitchOfScalars) {
  stitch_scalars(GetParam());
}
TEST_P(HugeInputs, StitchOfSlices) {
  stitch_slices(GetParam());
}
TEST_P(HugeInputs, PartitionOfScalars) {
  partition(GetParam(), 1);
}
TEST_P(HugeInputs, PartitionOfSlices) {
  partition(GetParam(), 12);
}
TEST_P(HugeInputs, Where) {
  find_true(GetParam());
}

// The margins keep a size on its side of the power of two when a test rounds it down to whole rows.
INSTANTIATE_TEST_SUITE_P(Sizes, HugeInputs,
                         ::testing::Values((int64_t{1} << 31) - 1, (int64_t{1} << 31) + 1201,
                                           (int64_t{1} << 32) + 1201));

}  // namespace lockstep::testing
