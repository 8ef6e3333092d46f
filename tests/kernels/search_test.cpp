// Searches at the sizes where their steps change, which generated cases meet only by chance.
#include <gtest/gtest.h>
#include <lockstep/lockstep.h>

#include <vector>

#include "tests/support/backends.h"

namespace lockstep::testing {
namespace {

using LOCKSTEP_ON_TARGET(Search) = TargetTest;

TEST_F(LOCKSTEP_ON_TARGET(Search), BatchedReachesEveryAnswerOnBothSidesOfEachRung) {
  constexpr std::int64_t kTables = 3;
  SearchPolicy policy = default_searchsorted_policy();
  policy.multiprocessors = 2;
  for (const int rung : {1, 32, 63, 125, 249, 497, 993, 1025, 1984, 3966, 7930, 15858, 31714}) {
    for (const int size : {rung - 1, rung}) {
      // A query of q has q entries at or below it. The second table is one higher, and the third two.
      std::vector<int> tables;
      std::vector<int> queries;
      std::vector<int> expected;
      for (int table = 0; table < kTables; ++table) {
        for (int answer = 0; answer <= size; ++answer) {
          if (answer > 0) tables.push_back(table + answer);
          queries.push_back(table + answer);
          expected.push_back(answer);
        }
      }
      int* positions = allocate<int>(expected.size());
      ASSERT_TRUE(searchsorted({DType::Int32, kTables, size, size + 1, Side::Right},
                               {to_device(tables), to_device(queries), positions}, {}, stream(),
                               SearchAlgorithm::Batched, policy)
                      .ok());
      ASSERT_EQ(to_host(positions, expected.size()), expected) << size;
    }
  }
}

}  // namespace
}  // namespace lockstep::testing
