// What counts as a hang, and what becomes of the processes.
#include <gmock/gmock.h>

#include "tests/command/fixture.h"

namespace lockstep::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Hang : public Command {
 protected:
  void SetUp() override { folder.write("c.jsonl", topk_case("5,9")); }

  /// Waits, since a signal takes a moment. An orphan may stay a zombie, which has no command line.
  void expect_the_child_to_end() {
    expect(0,
           "c=$(cat child); for i in $(seq 600); do grep -qs . /proc/$c/cmdline || exit 0; sleep 0.05; done; "
           "kill $c; exit 1");
  }
};

TEST_F(Hang, SleepingAndSpinningAreBothCaught) {
  for (const char* fault : {"hang", "spin"})
    EXPECT_THAT(expect(1, "lockstep run c.jsonl --timeout 0.2" + faulty(fault)),
                HasSubstr("hang: no answer"));
}

TEST_F(Hang, WaitingForACoreIsNone) {
  expect(0, "lockstep run c.jsonl --timeout 0.4" + faulty("crowded"));
}

TEST_F(Hang, WaitingForACoreIsNotTakenForCompiling) {
  if (!std::filesystem::exists("/proc/thread-self/schedstat"))
    GTEST_SKIP() << "the system does not count such waits";
  EXPECT_THAT(
      expect(
          0,
          R"(lockstep fuzz --cases 4 --max-elements 50 --declare '{"compiles":true,"k":1,"rejects_bad_input":false}')" +
              faulty("crowded_at_first")),
      Not(HasSubstr("compiles for new shapes")));
}

TEST_F(Hang, AnEmulatedGridThatMovesIsNone) {
  folder.write("rows.jsonl",
               R"({"op":"topk","attrs":{"k":2},"inputs":[{"dtype":"int8","shape":[12000,3],"recipe":{}}]})");
  const std::string run =
      "lockstep run rows.jsonl --backend host --algorithm maxima_split --timeout 0.15 --impl ";
  expect(0, run + "lockstep");
  expect(0, run + harness::shell_word((build_dir() / "lockstep.so").string()));
}

TEST_F(Hang, WhileLoadingEndsTheCommand) {
  EXPECT_THAT(expect(4, "FAULTY_HANGS_WHILE_LOADING=1 timeout 300 lockstep run c.jsonl --timeout 0.1" +
                            faulty("auto")),
              HasSubstr("faulty_plugin.so hangs while it loads"));
}

TEST_F(Hang, ACrashIsNoneThoughAChildLives) {
  EXPECT_THAT(expect(1, "lockstep run c.jsonl" + faulty("crash_with_child")),
              HasSubstr("crash: the process ended with signal 6"));
  expect_the_child_to_end();
}

TEST_F(Hang, AChildEndsWithARunThatPasses) {
  expect(0, "lockstep run c.jsonl" + faulty("right_with_child"));
  expect_the_child_to_end();
}

TEST_F(Hang, AChildEndsWithACommandThatIsKilled) {
  expect(137, "lockstep run c.jsonl --timeout 600" + faulty("hang_with_child") +
                  " & until [ -s child ]; do sleep 0.05; done; kill -KILL $!; wait $!");
  expect_the_child_to_end();
}

}  // namespace
}  // namespace lockstep::testing
