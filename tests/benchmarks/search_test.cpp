#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "benchmarks/search/explorer.h"
#include "harness/support/csv.h"
#include "harness/support/files.h"
#include "harness/support/hash.h"
#include "tests/support/files.h"

namespace lockstep::benchmarks {
namespace {

using Times = std::function<double(std::size_t configuration, std::size_t shape)>;

struct Outcome {
  double loss = 0;  ///< Of the finalists to the best of all, in geometric mean.
  std::size_t timings = 0;
  std::size_t tried = 0;
};

/// `scatter` is how far a quick timing may lie from the true time.
Outcome explore(const std::vector<std::string>& names, std::size_t shapes, const Times& time_of,
                double scatter) {
  Explorer explorer(names, shapes, usual_tries(names.size()));
  Outcome outcome;
  for (Explorer::Batch batch; !(batch = explorer.next_batch()).empty();) {
    for (const auto& [configuration, chosen] : batch) {
      for (const std::size_t shape : chosen) {
        const double error = static_cast<double>(harness::mix(configuration, shape) % 201) / 100 - 1;
        explorer.record(configuration, shape, time_of(configuration, shape) * (1 + scatter * error));
        ++outcome.timings;
      }
    }
  }
  const std::vector<std::size_t> finalists = explorer.finalists();
  for (std::size_t shape = 0; shape < shapes; ++shape) {
    double best = kNever;
    double found = kNever;
    for (std::size_t each = 0; each < names.size(); ++each) best = std::min(best, time_of(each, shape));
    for (const std::size_t each : finalists) found = std::min(found, time_of(each, shape));
    outcome.loss += std::log(found / best) / static_cast<double>(shapes);
  }
  outcome.loss = std::expm1(outcome.loss);
  outcome.tried = explorer.tried();
  return outcome;
}

TEST(Explorer, FollowsABestThatMovesWithTheShape) {
  std::vector<std::string> names;
  for (int i = 0; i < 500; ++i)
    names.push_back(fmt::format("BLOCK={} warps={} stages={} order={}", 32 << i % 10, 1 << i / 10 % 5,
                                i / 50 % 5, i < 250 ? "rows" : "cols"));
  const auto time_of = [](std::size_t i, std::size_t shape) {
    const auto at = [&](std::size_t stride, std::size_t count) {
      return static_cast<double>(i / stride % count);
    };
    const double block = at(1, 10) - 2 - static_cast<double>(shape) / 4;
    const double warps = at(10, 5) - at(1, 10) / 2;
    return 10 + block * block + 2 * warps * warps + std::abs(at(50, 5) - 3) / 2 + at(250, 2);
  };
  const Outcome outcome = explore(names, 20, time_of, 0.02);
  EXPECT_LT(outcome.loss, 0.03);
  EXPECT_LE(outcome.tried, 500 / 5);
  EXPECT_LE(outcome.timings, 500 * 20 / 5);
}

TEST(Explorer, ComesCloseToTheBestOfAMeasuredSpace) {
  std::vector<std::string> names;
  std::vector<std::vector<double>> times;
  const std::string path = testing::source_dir() / "reports/h200-matmul-space.csv";
  harness::read_csv(harness::open_for_reading(path), path, {"configuration"},
                    [&](const harness::CsvRow& row) {
                      names.push_back(row.text("configuration"));
                      times.emplace_back();
                      for (const auto& [column, text] : row) {
                        if (column != "configuration") times.back().push_back(std::stod(text));
                      }
                    });
  ASSERT_EQ(names.size(), 500);
  ASSERT_EQ(times.front().size(), 20);
  const Outcome outcome =
      explore(names, 20, [&](std::size_t i, std::size_t shape) { return times[i][shape]; }, 0);
  fmt::print("{:.1f}% behind, from {} configurations and {} timings\n", 100 * outcome.loss, outcome.tried,
             outcome.timings);
  EXPECT_LT(outcome.loss, 0.03);
  EXPECT_LE(outcome.tried, 500 / 5);
  EXPECT_LE(outcome.timings, 500 * 20 / 5);
}

TEST(Explorer, TriesAllOfASmallSpaceAndLeavesOutWhatWasWrong) {
  Explorer explorer({"a=1", "a=2", "a=3"}, 2, usual_tries(3));
  explorer.record(2, 0, kNever);
  EXPECT_EQ(explorer.next_batch(), (Explorer::Batch{{0, {0, 1}}, {1, {0, 1}}, {2, {1}}}));
  for (const std::size_t shape : {0, 1}) {
    explorer.record(0, shape, 1);
    explorer.record(1, shape, 9);
  }
  explorer.record(2, 1, 5);
  explorer.rule_out(0);
  EXPECT_THAT(explorer.next_batch(), ::testing::IsEmpty());
  EXPECT_THAT(explorer.finalists(), ::testing::ElementsAre(1, 2));
}

}  // namespace
}  // namespace lockstep::benchmarks
