#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "benchmarks/gate/render.h"
#include "tests/benchmarks/rows.h"

namespace lockstep::benchmarks {
namespace {

using harness::ExitStatus;
using ::testing::HasSubstr;
using Rows = std::vector<Measurement>;

Rows rounds_of(const std::vector<double>& times, const std::string& params = "cols=9 k=1") {
  Rows rows;
  for (const double time : times) rows.push_back(topk_row(params, "auto", time, std::ssize(rows)));
  return rows;
}

ExitStatus gate(const Rows& base, const Rows& changed, double threshold = 0.05) {
  return compare(base, changed, threshold).status;
}

TEST(Gate, WeighsAChangeAgainstTheThresholdAndTheNoise) {
  const Rows base = rounds_of({100, 101, 99, 100.5});
  EXPECT_EQ(gate(base, rounds_of({100.5, 99.5, 101, 100})), ExitStatus::Passed);
  EXPECT_EQ(gate(base, rounds_of({103, 104, 103.5, 103})), ExitStatus::Passed);
  EXPECT_EQ(gate(base, rounds_of({50, 51, 50, 50})), ExitStatus::Passed);
  EXPECT_EQ(gate(base, rounds_of({110, 111, 109, 110})), ExitStatus::Slower);
  EXPECT_EQ(gate(base, rounds_of({110, 111, 109, 110}), 0.2), ExitStatus::Passed);
  EXPECT_EQ(gate(base, rounds_of({80, 150, 95, 130})), ExitStatus::Inconclusive);
  EXPECT_EQ(gate(base, rounds_of({70, 130, 80, 125})), ExitStatus::Inconclusive);
  EXPECT_EQ(gate(rounds_of({100}), rounds_of({200})), ExitStatus::Inconclusive);
}

TEST(Gate, OneDisturbedRoundInFiveDoesNoHarm) {
  const Rows base = rounds_of({100, 101, 99, 100, 100});
  EXPECT_EQ(gate(base, rounds_of({100, 101, 300, 99, 100})), ExitStatus::Passed);
  EXPECT_EQ(gate(base, rounds_of({110, 111, 300, 109, 110})), ExitStatus::Slower);
}

/// How many of 200 simulated comparisons give `status`. Only the first row is slowed.
int simulate(int workloads, double noise, double slowdown, ExitStatus status) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, noise);
  const auto measure = [&](double first_factor) {
    Rows rows;
    for (int i = 0; i < workloads * 5; ++i) {
      const double time = 20 * std::exp(normal(random)) * (i < 5 ? first_factor : 1);
      rows.push_back(topk_row(fmt::format("cols={} k=1", 1 + i / 5), "auto", time, i % 5));
    }
    return rows;
  };
  int count = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const Rows base = measure(1);
    count += gate(base, measure(slowdown)) == status ? 1 : 0;
  }
  return count;
}

TEST(Gate, AllowsForTheNumberOfRows) {
  EXPECT_LE(simulate(60, 0.05, 1, ExitStatus::Slower), 4);
  EXPECT_EQ(simulate(6, 0.01, 1, ExitStatus::Passed), 200);
  EXPECT_GE(simulate(6, 0.01, 1.1, ExitStatus::Slower), 196);
}

TEST(Gate, JudgesRowsWithoutTimes) {
  const Rows base = rounds_of({100, 100, 100});
  const auto with_last = [&](RowStatus status, const std::string& message) {
    Rows rows = base;
    rows.back().status = status;
    rows.back().message = message;
    return rows;
  };
  EXPECT_EQ(gate(base, with_last(RowStatus::Wrong, "")), ExitStatus::Wrong);
  EXPECT_EQ(gate(base, with_last(RowStatus::Error, "crash: signal 11")), ExitStatus::Wrong);
  EXPECT_EQ(gate(base, with_last(RowStatus::Error, "memory cannot hold it")), ExitStatus::Inconclusive);
  EXPECT_EQ(gate(base, with_last(RowStatus::Unsupported, "")), ExitStatus::Inconclusive);
  EXPECT_EQ(gate({}, {}), ExitStatus::Inconclusive);

  Rows more = rounds_of({7, 7, 7}, "cols=10 k=1");
  more.insert(more.end(), base.begin(), base.end());
  EXPECT_EQ(gate(base, more), ExitStatus::Passed);
  EXPECT_EQ(gate(more, base), ExitStatus::Inconclusive);
}

TEST(Gate, DoesNotCompareDevices) {
  Rows other = rounds_of({200, 200, 200});
  for (Measurement& row : other) row.device = "another card";
  const Rows base = rounds_of({100, 100, 100});
  EXPECT_EQ(gate(base, other), ExitStatus::Inconclusive);
  EXPECT_THAT(as_table(compare(base, other, 0.05)), HasSubstr("the devices differ"));
}

TEST(Gate, NamesStayTextInMarkdown) {
  Rows rows = rounds_of({100, 100});
  for (Measurement& row : rows) row.workload.name = "<b>x|[a](b)\n@me_too";
  EXPECT_THAT(as_markdown(compare(rows, rows, 0.05)),
              HasSubstr(R"(| same | &lt;b>x\|\[a\](b)\\x0a\@me_too | auto | 100.0 |)"));
}

}  // namespace
}  // namespace lockstep::benchmarks
