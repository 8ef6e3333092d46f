// A finding shows the data that failed, and what it prints makes it fail again.
#include <gmock/gmock.h>

#include <regex>

#include "harness/model/case_file.h"
#include "tests/command/fixture.h"

namespace lockstep::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Replay : public Command {
 protected:
  std::string fuzz(const std::string& fault, const std::string& words = {}) {
    return expect(1,
                  "lockstep fuzz --cases 2000 --max-elements 200 --stop-at-first " + words + faulty(fault));
  }

  /// The cases of the saved file, up to the one that failed.
  std::vector<harness::FiledCase> saved(const std::string& output) {
    const std::string place = item(output, "saved");
    auto cases = harness::read_case_file(folder / place.substr(0, place.rfind(':')));
    EXPECT_EQ(cases.size(), std::stoul(place.substr(place.rfind(':') + 1)));
    return cases;
  }

  static bool falls(const harness::Case& test_case) {
    const harness::Tensor data = load(test_case.inputs[0]);
    return data.integer(0) > data.integer(data.cols() - 1);
  }
};

TEST_F(Replay, RunShowsTheDataOfASecondCall) {
  folder.write("c.jsonl", topk_case("1,2,3"));
  for (const char* fault : {"wrong_if_falling", "crash_if_falling"}) {
    const std::string output = expect(1, "lockstep run c.jsonl" + faulty(fault));
    EXPECT_THAT(item(output, "case"), HasSubstr("[3,2,1]"));
    EXPECT_THAT(item(output, "after"), HasSubstr("[1,2,3]"));
    EXPECT_THAT(output, HasSubstr("on a second call"));
  }
}

TEST_F(Replay, FuzzSavesTheDataOfASecondCall) {
  for (const char* fault : {"wrong_if_falling", "crash_if_falling"}) {
    for (int seed = 0; seed < 6; ++seed) {
      const std::string output = fuzz(fault, fmt::format("--seed {}", seed));
      const auto cases = saved(output);
      ASSERT_EQ(cases.size(), 1);
      EXPECT_TRUE(falls(cases[0].test_case)) << output;
      EXPECT_THAT(output, Not(HasSubstr("second call")));
    }
  }
}

TEST_F(Replay, LargeDataThatNoRecipeDescribesLiesBesideItsCase) {
  const std::string large =
      R"( --shrink-seconds 0 --out found --declare '{"rows":1,"cols":5000,"rejects_bad_input":false}')";
  for (int seed = 0; seed < 30; ++seed) {
    std::filesystem::remove_all(folder / "found");
    const std::string output = fuzz("wrong_if_falling", fmt::format("--seed {}{}", seed, large));
    const harness::Case failing = saved(output).back().test_case;
    EXPECT_TRUE(falls(failing)) << output;
    if (!std::holds_alternative<harness::NpyTensor>(failing.inputs[0])) continue;
    expect(1, "mv found moved && lockstep run moved/*.jsonl" + faulty("wrong_if_falling"));
    return;
  }
  FAIL() << "no failure came on a second call";
}

TEST_F(Replay, ABugThatNeedsAFirstCallKeepsIt) {
  const std::string output =
      fuzz("first_call_only", R"(--declare '{"k":1,"rows":1,"rejects_bad_input":false}')");
  const auto cases = saved(output);
  ASSERT_EQ(cases.size(), 2) << output;
  EXPECT_EQ(cases[0].test_case.name, "earlier call");
  EXPECT_THAT(output, AllOf(HasSubstr("on a second call"), Not(HasSubstr("would pass with"))));
  expect(1, replay_command(output));
}

TEST_F(Replay, ABugThatNeedsEarlierCasesKeepsTheFewest) {
  const std::string output = fuzz("keeps_first_k");
  EXPECT_THAT(item(output, "needs"), HasSubstr("after 1 other case"));
  const auto cases = saved(output);
  ASSERT_EQ(cases.size(), 2) << output;
  EXPECT_LE(cases[0].test_case.input_elements() + cases[1].test_case.input_elements(), 8) << output;

  const std::string replayed = expect(1, replay_command(output));
  EXPECT_THAT(replayed, HasSubstr("needs:"));
  expect(1, replay_command(replayed));
  expect(0, replay_command(output) + " --line 2");
}

TEST_F(Replay, ABugOfTheHundredthCallKeepsThemAll) {
  const std::string output = fuzz("hundredth_call", "--shrink-seconds 0.5");
  std::int64_t calls = 0;
  for (const harness::FiledCase& filed : saved(output)) calls += filed.test_case.setup.calls;
  EXPECT_GE(calls, 100);
  EXPECT_THAT(output, Not(HasSubstr("would pass with")));
  expect(1, replay_command(output));
}

TEST_F(Replay, ARareBugSaysHowOftenItFails) {
  const std::string output = fuzz("rare");
  std::smatch counts;
  ASSERT_TRUE(std::regex_search(output, counts, std::regex("failed in ([0-9]+) of ([0-9]+) runs"))) << output;
  EXPECT_NEAR(std::stod(counts[1]) / std::stod(counts[2]), 0.02, 0.015);  // A run makes two calls.
  EXPECT_THAT(output, Not(HasSubstr("promise:")));
  expect(1, replay_command(output));
}

TEST_F(Replay, AdviceThatWorksIsStillGiven) {
  const std::string output = fuzz("dirty_workspace");
  EXPECT_THAT(output, HasSubstr(R"(it would pass with the declaration {"zeroed_workspace":true})"));
  expect(0, replay_command(output) + R"( --declare '{"zeroed_workspace":true}')");
}

TEST_F(Replay, TheCommandNeedsNoPath) {
  expect(1, "PATH=/nowhere; " + replay_command(fuzz("late_ties")));
}

TEST_F(Replay, ALongMessageIsShownWhole) {
  folder.write("c.jsonl", topk_case("1,2"));
  EXPECT_THAT(expect(1, "lockstep run c.jsonl --junit r.xml" + faulty("long_message")),
              HasSubstr(std::string(700, '.') + "\n      the cause\n  "));
  EXPECT_THAT(read_file(folder / "r.xml"), HasSubstr("\n  the cause"));
}

}  // namespace
}  // namespace lockstep::testing
