// The classic algorithms' calls into CUB, in the forms that only some shapes take.
#include <gtest/gtest.h>
#include <lockstep/lockstep.h>

#include <array>
#include <vector>

#include "tests/support/backends.h"

namespace lockstep::testing {
namespace {

using LOCKSTEP_ON_TARGET(LibrarySteps) = TargetTest;

TEST_F(LOCKSTEP_ON_TARGET(LibrarySteps), SelectCarriesItsCountFromPieceToPiece) {
  const std::array<std::int64_t, 1> shape{10};
  const WhereProblem problem{.dtype = DType::Int32, .shape = shape, .capacity = 5};
  WherePolicy in_pieces = default_where_policy();
  in_pieces.max_narrow_count = 0;
  const std::size_t bytes = plan_where(problem, WhereAlgorithm::Select, in_pieces).workspace_bytes;
  ASSERT_GT(bytes, plan_where(problem, WhereAlgorithm::Select).workspace_bytes) << "no room for counts";

  auto* coordinates = to_device<std::int64_t>({-1, -1, -1, -1, -1, -1});
  auto* count = allocate<std::int64_t>(1);
  ASSERT_TRUE(where(problem, {to_device<int>({1, 0, 1, 0, 0, 0, 1, 1, 1, 1}), coordinates, count},
                    workspace(bytes), stream(), WhereAlgorithm::Select, in_pieces)
                  .ok());
  EXPECT_EQ(to_host(coordinates, 6), (std::vector<std::int64_t>{0, 2, 6, 7, 8, -1}));
  EXPECT_EQ(to_host(count, 1)[0], 6);
}

TEST(LibraryStepPlans, OneRowIsSortedWithoutSegments) {
  // Segments would need their bounds in the workspace. CUB's own scratch grows only past a block's worth.
  const auto bytes = [](std::int64_t rows) {
    const TopkProblem problem{.dtype = DType::Float32, .rows = rows, .cols = 128 / rows, .k = 1};
    return plan_topk(problem, TopkAlgorithm::Classic).workspace_bytes;
  };
  EXPECT_LT(bytes(1), bytes(2));
}

}  // namespace
}  // namespace lockstep::testing
