#include <fmt/format.h>
#include <gmock/gmock.h>

#include <functional>
#include <utility>

#include "benchmarks/tuner/boosting.h"
#include "benchmarks/tuner/code.h"
#include "benchmarks/tuner/doubts.h"
#include "benchmarks/tuner/growth.h"
#include "benchmarks/tuner/render.h"
#include "harness/support/errors.h"
#include "operations/own_kernels.h"
#include "tests/benchmarks/rows.h"
#include "tests/support/files.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;
using ::testing::HasSubstr;
using Model = std::function<double(std::int64_t cols, std::int64_t k)>;

std::vector<Measurement> grid(const std::map<std::string, Model>& models) {
  std::vector<Measurement> rows;
  for (const std::int64_t cols : geometric(1024, 1 << 20, 2)) {
    for (const std::int64_t k : geometric(1, 1024, 2)) {
      for (const auto& [algorithm, model] : models)
        rows.push_back(topk_row(fmt::format("cols={} k={}", cols, k), algorithm, model(cols, k)));
    }
  }
  return rows;
}

Model constant(double microseconds) {
  return [=](std::int64_t, std::int64_t) { return microseconds; };
}

std::string choice(const std::vector<PolicyRule>& rules, const std::vector<std::int64_t>& features) {
  return std::ranges::find_if(rules, [&](const PolicyRule& rule) { return applies(rule, features); })
      ->algorithm;
}

TEST(Tuner, FindsAPlantedThreshold) {
  const auto rows = grid(
      {{"sort", constant(50)}, {"heap", [](std::int64_t, std::int64_t k) { return k <= 16 ? 10 : 90; }}});
  const auto data = tuning_data(rows, "lockstep");
  const TunedRule tuned = tune(data.at(0), 24);
  EXPECT_THAT(readable(tuned), HasSubstr("if k <= 16: heap\n  else: sort\n"));
  EXPECT_DOUBLE_EQ(tuned.losses.at(0).worst, 1);
  // The classic rule keeps to the heap at k = 32 and 64.
  EXPECT_EQ(tuned.losses.back().rule, "classic");
  EXPECT_DOUBLE_EQ(tuned.losses.back().worst, 1.8);
}

TEST(Tuner, MinimisesTimeAndNotWrongChoices) {
  const auto rows = grid({{"sort", constant(101)},
                          {"heap", [](std::int64_t, std::int64_t k) { return k < 1024 ? 100 : 1000; }}});
  const auto data = tuning_data(rows, "lockstep");
  EXPECT_THAT(readable(tune(data.at(0), 1)), HasSubstr("shapes: sort\n"));
}

TEST(Tuner, FindsSplitsThatPayOnlyTogether) {
  const auto rows = grid({{"sort", constant(20)}, {"heap", [](std::int64_t cols, std::int64_t k) {
                                                     return (cols <= 16384) == (k <= 32) ? 10 : 40;
                                                   }}});
  const auto data = tuning_data(rows, "lockstep");
  const TunedRule tuned = tune(data.at(0), 4);
  EXPECT_DOUBLE_EQ(tuned.losses.at(1).worst, 1) << readable(tuned);
}

TEST(Tuner, NeverPicksWhatWasWrongOrUnsupported) {
  auto rows = grid({{"filter", constant(1)},
                    {"heap", [](std::int64_t, std::int64_t k) { return k <= 64 ? 10 : 0; }},
                    {"sort", [](std::int64_t, std::int64_t k) { return k >= 8 ? 50 : 0; }}});
  rows.front().status = RowStatus::Wrong;
  const auto data = tuning_data(rows, "lockstep");
  const std::vector<PolicyRule> rules = policy_rules(tune(data.at(0), 1));
  for (const PolicyRule& rule : rules) EXPECT_NE(rule.algorithm, "filter");
  for (const std::int64_t k : {1, 64, 65, 1024})
    EXPECT_EQ(
        choice(rules, workload_features(make_workload("topk", "float32", fmt::format("cols=4096 k={}", k)))),
        k <= 64 ? "heap" : "sort")
        << k;
}

TEST(Tuner, ShapesThatItDidNotSeeShowOverfitting) {
  const auto noise = [](std::int64_t cols, std::int64_t k) {
    return (cols % 1009 * 31 + k % 13 * 17) % 7 < 3 ? 10 : 40;
  };
  const auto rows = grid({{"sort", constant(20)}, {"heap", noise}});
  const auto data = tuning_data(rows, "lockstep");
  const TunedRule tuned = tune(data.at(0), 100);
  EXPECT_GT(tuned.losses.at(0).mean, 1.1 * tuned.losses.at(1).mean);
}

TEST(Tuner, FollowsAClearStepHoweverFewTheShapes) {
  for (const int shapes : {2, 3, 4, 6, 10, 18}) {
    for (int step = 1; step < shapes; ++step) {
      std::vector<Measurement> rows;
      for (int i = 0; i < shapes; ++i) {
        const std::string params = fmt::format("cols=1048576 k={}", 1 << i);
        rows.insert(rows.end(), {topk_row(params, "heap", i < step ? 1 : 9), topk_row(params, "sort", 5)});
      }
      const auto data = tuning_data(rows, "lockstep");
      EXPECT_EQ(tune(data.at(0), 24, 1).losses.at(0).worst, 1) << step << " of " << shapes;
    }
  }
}

TEST(Tuner, OneFoldGivesTheSameRuleAndNoFigureForUnseenShapes) {
  const auto data = tuning_data(
      grid({{"sort", constant(50)}, {"heap", [](std::int64_t, std::int64_t k) { return 3 * k; }}}),
      "lockstep");
  const std::string validated = readable(tune(data.at(0), 24));
  const std::string quick = readable(tune(data.at(0), 24, 1));
  EXPECT_THAT(validated, HasSubstr("on unseen shapes"));
  EXPECT_THAT(quick, ::testing::Not(HasSubstr("on unseen shapes")));
  EXPECT_THAT(validated, ::testing::StartsWith(quick.substr(0, quick.find("  tuned, on its own"))));
}

TEST(Tuner, GrowsOnTheSamplesThatItRecruits) {
  std::vector<Sample> all;
  for (std::int64_t size = 1; size <= 20; ++size)
    all.push_back({{size}, size <= 10 ? Costs{0.0, 1.0} : Costs{1.0, 0.0}});
  Samples small;
  Samples large;
  for (const Sample& sample : all) (sample.features[0] <= 10 ? small : large).push_back(&sample);

  EXPECT_TRUE(grow_tree(small, 4, [](const Tree&) { return Samples{}; }).is_leaf());
  const Tree tree = grow_tree(small, 4, [&](const Tree&) { return std::exchange(large, {}); });
  for (const Sample& sample : all) EXPECT_EQ(cost_under(tree, sample), 0) << sample.features[0];
}

TEST(Tuner, EstimatesFollowASlopeWithAStep) {
  const auto value_at = [](float x, float y) { return x / 16 + (y > 4 ? 1.0F : 0.0F); };
  std::vector<Observation> known;
  for (int x = 0; x <= 16; ++x) {
    for (int y = 0; y <= 8; ++y) {
      const Point point{static_cast<float>(x), static_cast<float>(y)};
      known.push_back({point, value_at(point[0], point[1])});
    }
  }
  // Few questions get a quick fit, and many a thorough one.
  for (const std::size_t count : {130, 13000}) {
    Draws draws(1);
    std::vector<Point> asked(count);
    for (Point& point : asked)
      point = {static_cast<float>(draws.between(0, 16)), static_cast<float>(draws.below(9))};
    const std::vector<float> estimates = boosted_estimates(known, asked, draws);
    for (std::size_t i = 0; i < count; ++i)
      ASSERT_NEAR(estimates[i], value_at(asked[i][0], asked[i][1]), 1.0 / 16) << count;
  }
}

TEST(Tuner, SeesTheFeaturesThatTheManualDefines) {
  EXPECT_THAT(workload_features({"a", "topk", "float16", "rows=3 cols=1000 k=30"}),
              ::testing::ElementsAre(3, 1000, 30, 33, 3000, 2, 1, 1, 90, 2000, 66, 970));
  EXPECT_THAT(workload_features({"b", "concat", "float16", "rows=5 parts=4 min_width=6 max_width=6"}),
              ::testing::ElementsAre(5, 4, 240, 12, 1, 2, 48, 4, 60, 20));
}

TEST(Tuner, AsksForShapesWhereTheWinnerChanges) {
  auto rows = grid(
      {{"sort", constant(50)}, {"heap", [](std::int64_t, std::int64_t k) { return k <= 16 ? 10 : 90; }}});
  const auto data = tuning_data(rows, "lockstep");
  const std::vector<Workload> next = doubtful_workloads(tune(data.at(0), 24), 20, false);
  ASSERT_EQ(next.size(), 20);
  // Of all k from 1 to 65,536, those within a factor of two of the step.
  for (const Workload& workload : read_workloads(std::istringstream(csv_text(next)), "next.csv"))
    EXPECT_THAT(workload_features(workload)[2], ::testing::AllOf(::testing::Ge(8), ::testing::Le(32)))
        << workload.name;

  const auto one_winner = tuning_data(grid({{"sort", constant(50)}, {"heap", constant(60)}}), "lockstep");
  EXPECT_THAT(doubtful_workloads(tune(one_winner.at(0), 24), 20, false), ::testing::IsEmpty());
}

TEST(Tuner, IgnoresOtherImplementationsAndOverriddenThresholds) {
  auto rows = grid({{"sort", constant(50)}, {"heap", constant(60)}});
  for (Measurement row : grid({{"sort", constant(50)}, {"heap", constant(1)}})) {
    Measurement overridden = row;
    overridden.workload.params += " policy.heap_shared_bytes=1";
    row.implementation = "other";
    rows.insert(rows.end(), {row, overridden});
  }
  EXPECT_THAT(readable(tune(tuning_data(rows, "lockstep").at(0), 8)), HasSubstr("from 121 shapes: sort\n"));
  EXPECT_THAT(readable(tune(tuning_data(rows, "other").at(0), 8)), HasSubstr("from 121 shapes: heap\n"));
}

TEST(Tuner, TheCppFunctionAndThePolicyAgree) {
  const Measurements measured({testing::source_dir() / "reports/h100-crossover.csv"});
  const auto all_data = tuning_data(measured.rows(), "lockstep");
  const TuningData& data = *std::ranges::find(all_data, "topk", &TuningData::op);
  const TunedRule tuned = tune(data, 24);
  const PolicyFile policy =
      parse_policy(format_policy({"lockstep", "a \"card\"\\\n", {{"topk", policy_rules(tuned)}}}));

  std::string calls;
  std::string expected;
  for (const TunedShape& shape : data.shapes) {
    const auto& f = shape.features;
    calls += fmt::format("puts(choose_topk({}, {}, {}, {}, {}, {}));\n", f[0], f[1], f[2], f[5], f[6], f[7]);
    expected += choice(policy.rules.at("topk"), f) + "\n";
  }
  testing::ScratchFolder folder;
  folder.write("choose.h", cpp_header({tuned}, policy));
  folder.write("main.cpp", "#include <stdio.h>\n#include \"choose.h\"\nint main() {\n" + calls + "}\n");
  EXPECT_EQ(folder.shell("c++ -Wall -Wextra -Werror main.cpp && ./a.out").output, expected);
}

TEST(PolicyFiles, BadOnesNameTheCause) {
  const auto with_rule = [](const std::string& rule) { return R"({"rules":{"topk":[)" + rule + "]}}"; };
  const std::vector<std::pair<std::string, std::string>> files{
      {"{\n\"rules\": oops}", "line 2, column 10"},
      {R"({"version":2,"trees":[]})", "of version 2"},
      {R"({"rules":{"sort":[{}]}})", "unknown op"},
      {with_rule(R"({"algorithm":"auto"})"), "rule 1 of topk: a rule cannot choose auto"},
      {with_rule(R"({"algorithm":"heap","when":{"columns":{"max":1}}})"), "unknown feature \"columns\""},
      {with_rule(R"({"algorithm":"heap","when":{"k":{"min":2,"max":1}}})"), "min of k is above"},
      {std::string(100000, '['), "nested more than"}};
  for (const auto& file : files)
    EXPECT_THAT([&] { parse_policy(file.first); },
                ::testing::ThrowsMessage<BadInput>(HasSubstr(file.second)));
}

}  // namespace
}  // namespace lockstep::benchmarks
