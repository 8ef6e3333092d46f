// The interfaces that take host arrays of parts.
#include <gmock/gmock.h>
#include <lockstep/lockstep.h>

#include <array>
#include <numeric>

#include "tests/support/backends.h"

namespace lockstep::testing {
namespace {

using ::testing::HasSubstr;
using LOCKSTEP_ON_TARGET(Parts) = TargetTest;

TEST_F(LOCKSTEP_ON_TARGET(Parts), AGraphOfFiveThousandPartsOutlivesItsHostArrays) {
  constexpr std::int64_t kParts = 5000;
  std::vector<int> values(kParts);
  std::iota(values.begin(), values.end(), 0);
  const int* source = to_device(values);
  int* whole = allocate<int>(kParts);
  const std::array shape{kParts};
  const std::vector<std::int64_t> planned_sizes(kParts, 1);
  const Workspace scratch = workspace(plan_concat({DType::Int32, shape, 0, planned_sizes}).workspace_bytes);

  const auto replay = backend->capture([&] {
    std::vector<std::int64_t> sizes(kParts, 1);
    std::vector<const void*> parts;
    for (std::int64_t i = kParts; i-- > 0;) parts.push_back(source + i);
    EXPECT_TRUE(concat({DType::Int32, shape, 0, sizes}, {parts, whole}, scratch, stream()).ok());
    std::ranges::fill(parts, nullptr);
    std::ranges::fill(sizes, -7);
  });
  ASSERT_TRUE(replay);
  replay();
  std::ranges::reverse(values);
  EXPECT_EQ(to_host(whole, kParts), values);
}

TEST_F(LOCKSTEP_ON_TARGET(Parts), BadSizesNameTheirCause) {
  const std::array<std::int64_t, 2> shape{2, 5};
  const auto cause = [&](auto plan, std::int64_t axis, const std::vector<std::int64_t>& sizes) {
    return std::string(plan({DType::Int8, shape, axis, sizes}, PartsAlgorithm::Auto, default_concat_policy())
                           .status.message);
  };
  EXPECT_THAT(cause(plan_split_v, 2, {5}), HasSubstr("axis"));
  EXPECT_THAT(cause(plan_split_v, 1, {2, 2}), HasSubstr("less than the axis"));
  EXPECT_THAT(cause(plan_split_v, 1, {INT64_MAX, INT64_MAX, 7}), HasSubstr("more than the axis"));
  EXPECT_THAT(cause(plan_split_v, 1, {-1, -1}), HasSubstr("more than one"));
  EXPECT_THAT(cause(plan_concat, 1, {2, -1}), HasSubstr("negative"));
  EXPECT_EQ(cause(plan_split_v, -1, {2, -1}), "");
}

TEST_F(LOCKSTEP_ON_TARGET(Parts), TheStatusWordIsOptionalAndKeepsAnError) {
  const std::array<std::int64_t, 1> counts{1};
  const DynamicStitchProblem problem{.dtype = DType::Int32, .rows = 1, .counts = counts};
  auto* status = to_device<DeviceStatus>({DeviceStatus::Ok});
  const auto stitch = [&](int index, DeviceStatus* word) {
    const std::array inputs{StitchInput{to_device<int>({index}), to_device<int>({9})}};
    EXPECT_TRUE(dynamic_stitch(problem, {inputs, allocate<int>(1), word},
                               workspace(plan_dynamic_stitch(problem).workspace_bytes), stream())
                    .ok());
    return to_host(status, 1)[0];
  };
  EXPECT_EQ(stitch(1, nullptr), DeviceStatus::Ok);
  EXPECT_EQ(stitch(0, status), DeviceStatus::Ok);
  EXPECT_EQ(stitch(1, status), DeviceStatus::BadIndex);
  EXPECT_EQ(stitch(0, status), DeviceStatus::BadIndex);
}

TEST_F(LOCKSTEP_ON_TARGET(Parts), ClassicRulesOfTheOtherOperations) {
  const auto bucketize_with = [](std::int64_t boundaries) {
    return plan_bucketize({DType::Float32, 10, boundaries}, SearchAlgorithm::Classic).algorithm;
  };
  EXPECT_EQ(bucketize_with(4095), SearchAlgorithm::BinaryShared);
  EXPECT_EQ(bucketize_with(4096), SearchAlgorithm::Binary);
  const std::array<std::int64_t, 1> shape{4};
  const auto concat_of = [&](const std::vector<std::int64_t>& sizes) {
    return plan_concat({DType::Int8, shape, 0, sizes}, PartsAlgorithm::Classic).algorithm;
  };
  EXPECT_EQ(concat_of({2, 2}), PartsAlgorithm::Fixed);
  EXPECT_EQ(concat_of({1, 3}), PartsAlgorithm::Variable);
}

}  // namespace
}  // namespace lockstep::testing
