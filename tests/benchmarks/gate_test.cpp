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

/// One file of a simulation. The last `noisy_rows` of its rows have `loud` noise.
struct Noise {
  int rounds = 5;
  double noise = 0.005;
  int noisy_rows = 0;
  double loud = 0.05;
  double slowdown = 1;  ///< Of the first row.
  int rows = 38;

  [[nodiscard]] Rows outline() const {
    Rows all;
    for (int i = 0; i < rows * rounds; ++i)
      all.push_back(topk_row(fmt::format("k={}", i / rounds), "auto", 1, i % rounds));
    return all;
  }

  void measure(Rows& all, std::mt19937& random) const {
    std::normal_distribution<double> normal;
    for (int i = 0; i < rows * rounds; ++i) {
      const double deviation = i / rounds >= rows - noisy_rows ? loud : noise;
      all[i].timing.median_us = 20 * std::exp(deviation * normal(random)) * (i < rounds ? slowdown : 1);
    }
  }
};

/// The share of simulated comparisons that give `status`.
double simulate(const Noise& base, const Noise& changed, ExitStatus status, int trials = 200) {
  std::mt19937 random(1);
  Rows before = base.outline();
  Rows after = changed.outline();
  int count = 0;
  for (int trial = 0; trial < trials; ++trial) {
    base.measure(before, random);
    changed.measure(after, random);
    count += gate(before, after) == status ? 1 : 0;
  }
  return static_cast<double>(count) / trials;
}

TEST(Gate, RaisesOneFalseAlarmInAHundredAtMost) {
  const std::vector<std::pair<Noise, Noise>> runs{
      {{.noise = 0.05, .rows = 60}, {.noise = 0.05, .rows = 60}},
      {{.noisy_rows = 12}, {.noisy_rows = 12}},
      {{.rounds = 20}, {.noise = 0.05}},
      {{.rounds = 20}, {.rounds = 2, .noisy_rows = 12, .loud = 0.1}},
      {{.noise = 0.05}, {.rounds = 20}},
      {{.rounds = 3}, {.rounds = 3, .noisy_rows = 12}},
      {{.rounds = 20, .rows = 1}, {.noise = 0.1, .rows = 1}}};
  for (std::size_t i = 0; const auto& [base, changed] : runs)
    EXPECT_LE(simulate(base, changed, ExitStatus::Slower, 1000), 0.01) << "pair " << i++;
}

TEST(Gate, StillPassesTheSameAndCatchesTenPercent) {
  EXPECT_EQ(simulate({.noise = 0.01, .rows = 6}, {.noise = 0.01, .rows = 6}, ExitStatus::Passed), 1);
  EXPECT_GE(
      simulate({.noise = 0.01, .rows = 6}, {.noise = 0.01, .slowdown = 1.1, .rows = 6}, ExitStatus::Slower),
      0.98);
  EXPECT_GE(simulate({.noise = 0.01, .noisy_rows = 12}, {.noise = 0.01, .noisy_rows = 12, .slowdown = 1.1},
                     ExitStatus::Slower),
            0.98);
  EXPECT_GE(simulate({.rounds = 20}, {.noise = 0.01, .slowdown = 1.1}, ExitStatus::Slower), 0.98);
  EXPECT_GE(simulate({.noise = 0.02}, {.noise = 0.02, .slowdown = 1.1}, ExitStatus::Slower), 0.9);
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

TEST(Gate, ListsAndCountsRowsThatHaveNoTimeOnEitherSide) {
  Rows rows = rounds_of({100, 100, 100});
  rows.push_back(topk_row("cols=10 k=1", "auto", 0));
  EXPECT_EQ(gate(rows, rows), ExitStatus::Passed);
  EXPECT_THAT(as_table(compare(rows, rows, 0.05)), HasSubstr("Rows: 1 same, 1 unsupported."));
  rows.back().status = RowStatus::Error;
  rows.back().message = "memory cannot hold it";
  EXPECT_EQ(gate(rows, rows), ExitStatus::Inconclusive);
  EXPECT_THAT(as_table(compare(rows, rows, 0.05)), ::testing::AllOf(HasSubstr("error: memory cannot hold it"),
                                                                    HasSubstr("Rows: 1 failed, 1 same.")));
}

TEST(Gate, ACrashAtExitCountsAgainstTheNewSideOnly) {
  const Rows sound = rounds_of({100, 100, 100});
  Rows crashed = sound;
  crashed.push_back(Measurement::at_exit(sound.back(), "signal 6"));
  EXPECT_EQ(gate(sound, crashed), ExitStatus::Wrong);
  EXPECT_EQ(gate(crashed, sound), ExitStatus::Passed);
}

TEST(Gate, DoesNotCompareClocks) {
  const Rows cold = rounds_of({100, 100, 100});
  Rows warm = rounds_of({10, 10, 10});
  for (Measurement& row : warm) row.workload.clock = Clock::Warm;
  EXPECT_EQ(gate(warm, cold), ExitStatus::Inconclusive);
  EXPECT_THAT(as_table(compare(warm, cold, 0.05)), HasSubstr("the clocks differ"));
  warm.insert(warm.end(), cold.begin(), cold.end());
  EXPECT_THAT(as_table(compare(warm, warm, 0.05)), HasSubstr("Rows: 2 same."));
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
