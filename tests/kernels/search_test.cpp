// Searches at the sizes where their steps change, which generated cases meet only by chance.
#include <gtest/gtest.h>
#include <lockstep/lockstep.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "tests/support/backends.h"

namespace lockstep::testing {
namespace {

class LOCKSTEP_ON_TARGET(Search) : public TargetTest {
 protected:
  /// Each table is one higher than the last, and its queries take the answers in turn, from the highest down.
  void check(SearchAlgorithm algorithm, int table_count, int size, int queries_per_table) {
    std::vector<int> tables;
    std::vector<int> queries;
    std::vector<int> expected;
    for (int table = 0; table < table_count; ++table) {
      for (int entry = 1; entry <= size; ++entry) tables.push_back(table + entry);
      for (int query = 0; query < queries_per_table; ++query) {
        expected.push_back(size - query % (size + 1));
        queries.push_back(table + expected.back());
      }
    }
    SearchPolicy policy = default_searchsorted_policy();
    policy.multiprocessors = 2;
    int* positions = allocate<int>(expected.size());
    ASSERT_TRUE(searchsorted({DType::Int32, table_count, size, queries_per_table, Side::Right},
                             {to_device(tables), to_device(queries), positions}, {}, stream(), algorithm,
                             policy)
                    .ok());
    ASSERT_EQ(to_host(positions, expected.size()), expected)
        << table_count << " tables of " << size << ", with " << queries_per_table << " queries each";
  }
};

TEST_F(LOCKSTEP_ON_TARGET(Search), BatchedReachesEveryAnswerOnBothSidesOfEachRung) {
  for (const int rung : {1, 32, 63, 125, 249, 497, 993, 1025, 1984, 3966, 7930, 15858, 31714}) {
    for (const int size : {rung - 1, rung}) check(SearchAlgorithm::Batched, 3, size, size + 1);
  }
}

TEST_F(LOCKSTEP_ON_TARGET(Search), TeamsReachEveryAnswerOnBothSidesOfEachRung) {
  for (const int rung : {2, 4, 32, 63, 125, 249, 497, 993, 1984, 3966}) {
    for (const int size : {rung - 1, rung}) check(SearchAlgorithm::Teams, 1, size, size + 1);
  }
}

TEST_F(LOCKSTEP_ON_TARGET(Search), TeamsCopyEveryTableThatATileTouches) {
  // With 100 queries a table, a tile of 256 touches up to 4 tables, and one of 1,024 up to 12.
  for (const int size : {256, 257}) check(SearchAlgorithm::Teams, 10, size, 100);
  for (const int size : {42, 43, 341, 342}) check(SearchAlgorithm::Teams, 60, size, 100);
  for (const int size : {4, 5}) check(SearchAlgorithm::Teams, 3000, size, 1);
}

class LOCKSTEP_ON_TARGET(EveryAnswer) : public TargetTest {
 protected:
  /// Asks for each entry and both its neighbours, `repeats` times, on both sides.
  void check(SearchAlgorithm algorithm, const std::vector<std::int64_t>& table, int repeats = 1) {
    std::vector<std::int64_t> queries;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      for (const std::int64_t entry : table) queries.insert(queries.end(), {entry - 1, entry, entry + 1});
    }
    std::ranges::shuffle(queries, std::mt19937(1));
    check_queries(algorithm, table, queries);
  }

  void check_queries(SearchAlgorithm algorithm, const std::vector<std::int64_t>& table,
                     const std::vector<std::int64_t>& queries) {
    const SearchsortedBuffers buffers{to_device(table), to_device(queries), allocate<int>(queries.size())};
    for (const Side side : {Side::Left, Side::Right}) {
      std::vector<int> expected;
      for (const std::int64_t query : queries) {
        const auto equal = std::ranges::equal_range(table, query);
        expected.push_back(
            static_cast<int>((side == Side::Left ? equal.begin() : equal.end()) - table.begin()));
      }
      const SearchsortedProblem problem{DType::Int64, 1, std::ssize(table), std::ssize(queries), side};
      const Workspace room = workspace(plan_searchsorted(problem, algorithm).workspace_bytes);
      ASSERT_TRUE(searchsorted(problem, buffers, room, stream(), algorithm).ok());
      ASSERT_EQ(to_host(static_cast<int*>(buffers.positions), queries.size()), expected) << table.size();
    }
  }

  /// Clusters so far apart that 32 bits cannot tell the members of one apart, with a duplicate in each.
  static std::vector<std::int64_t> clusters(int size, int cluster_size) {
    std::vector<std::int64_t> table;
    table.reserve(static_cast<std::size_t>(size));
    for (int i = 0; i < size; ++i)
      table.push_back((std::int64_t{i / cluster_size} << 44) + 3 * std::max(i % cluster_size, 1));
    return table;
  }
};

TEST_F(LOCKSTEP_ON_TARGET(EveryAnswer), TeamsOnBothSidesOfWhatABlockCopies) {
  for (const int size : {1, 2, 32, 33, 512, 513, 1024, 1025, 1088, 1089, 4096, 4097}) {
    const std::vector<std::int64_t> table = clusters(size, 5);
    check(SearchAlgorithm::Teams, table);
    check_queries(SearchAlgorithm::Teams, table, {-1, table.front(), table[table.size() / 2], table.back()});
  }
}

TEST_F(LOCKSTEP_ON_TARGET(EveryAnswer), TeamsOnBothSidesOfARoundMore) {
  for (const int size : {33 * 33 * 33 - 1, 33 * 33 * 33}) {
    const std::vector<std::int64_t> table = clusters(size, 5);
    check_queries(SearchAlgorithm::Teams, table, {-1, table.front(), table[table.size() / 2], table.back()});
  }
}

TEST_F(LOCKSTEP_ON_TARGET(EveryAnswer), SampledWhereDigestsAreShared) {
  for (const int cluster_size : {1, 3, 500}) {
    check(SearchAlgorithm::Sampled, clusters(1500, cluster_size));
    // Too few queries to pay for copying the whole table.
    const std::vector<std::int64_t> table = clusters(20'011, cluster_size);
    std::vector<std::int64_t> queries{table.back(), table.back() + 1};
    for (std::size_t i = 0; i < table.size(); i += 41)
      queries.insert(queries.end(), {table[i], table[i] + 1});
    check_queries(SearchAlgorithm::Sampled, table, queries);
  }
}

TEST_F(LOCKSTEP_ON_TARGET(EveryAnswer), GuidedWithKeyedCellsThatOverflow) {
  // Past the longest stretch, or the queries would count as ordered.
  for (const int cluster_size : {1, 7}) check(SearchAlgorithm::Guided, clusters(12'000, cluster_size), 3);
}

}  // namespace
}  // namespace lockstep::testing
