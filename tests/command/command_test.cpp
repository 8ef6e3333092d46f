// The lockstep command, as a user types it.
#include <gmock/gmock.h>

#include "harness/model/case_file.h"
#include "harness/support/text.h"
#include "tests/command/fixture.h"

namespace lockstep::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr const char* kTies = R"({"name":"ties","op":"topk","attrs":{"k":2},"setup":{"row_padding":1},)"
                              R"("inputs":[{"dtype":"int32","shape":[2,3],"data":[5,9,5,1,2,3]}]})"
                              "\n";

TEST_F(Command, RunsTheCorpus) {
  const std::string corpus = harness::shell_word((source_dir() / "properties/corpus").string());
  EXPECT_THAT(expect(0, "lockstep run " + corpus + "/*.jsonl"), EndsWith(" passed, 0 failed\n"));
}

TEST_F(Command, RunsANumpyFileBesideItsCase) {
  folder.write("data/x.npy", npy_bytes("'|i1'", "(3,)", "\3\7\5"));
  folder.write("data/c.jsonl",
               R"({"op":"topk","attrs":{"k":1},"inputs":[{"npy":"x.npy"}],"outputs":[)"
               R"({"dtype":"int8","shape":[1],"data":[7]},{"dtype":"int32","shape":[1],"data":[1]}]})");
  EXPECT_THAT(expect(0, "lockstep run data/c.jsonl"), EndsWith("\n1 passed, 0 failed\n"));
}

TEST_F(Command, AMismatchShowsWhereAndHowToReplay) {
  folder.write("it's here.jsonl", std::string("\n") + kTies);
  expect(0, "lockstep run it*" + faulty("auto"));
  const std::string output = expect(1, "lockstep run it*" + faulty("late_ties"));
  EXPECT_THAT(output, HasSubstr("here.jsonl:2 \"ties\""));
  EXPECT_THAT(output, HasSubstr("algorithm: late_ties"));
  EXPECT_THAT(output, HasSubstr("output 1 at [0,1] got 2, expected 0"));
  EXPECT_THAT(output, HasSubstr(R"(it would pass with the declaration {"ties":"higher"})"));
  EXPECT_THAT(output, EndsWith("\n0 passed, 1 failed\n"));
  expect(0, replay_command(output) + R"( --declare '{"ties":"any"}')");
  EXPECT_EQ(expect(1, replay_command(output)), output);
}

TEST_F(Command, NoticesEveryKindOfFault) {
  folder.write("c.jsonl", kTies);
  const std::vector<std::pair<std::string, std::string>> faults{
      {"crash", "crash: the process ended with signal 6"},
      {"hang --timeout 0.2", "hang: no answer"},
      {"first_call_only", "on a second call"},
      {"overrun", "byte 0 past the end of output 1"},
      {"workspace_overrun", "outside its workspace"},
      {"no_stride", "got 2147483647, expected 3"},
      {"sorts_input", "input changed"}};
  for (const auto& [fault, message] : faults) {
    EXPECT_THAT(expect(1, "lockstep run c.jsonl c.jsonl" + faulty(fault)),
                ::testing::AllOf(HasSubstr(message), EndsWith("0 passed, 2 failed\n")));
  }
  folder.write(
      "r.jsonl",
      R"({"op":"topk","attrs":{"k":2},"rejected":true,"inputs":[{"dtype":"int32","shape":[1],"data":[1]}]})");
  expect(0, "lockstep run r.jsonl" + faulty("auto"));
  EXPECT_THAT(expect(1, "lockstep run r.jsonl" + faulty("no_check")), HasSubstr("accepted bad input"));
}

TEST_F(Command, ACaseWithWrongExpectationsFails) {
  const std::string start =
      R"({"op":"topk","attrs":{"k":1},"inputs":[{"dtype":"int8","shape":[2],"data":[1,2]}],)";
  folder.write(
      "c.jsonl",
      start + R"("rejected":true})" + "\n" + start +
          R"("outputs":[{"dtype":"int8","shape":[1],"data":[1]},{"dtype":"int32","shape":[1],"data":[0]}]})");
  EXPECT_THAT(expect(1, "lockstep run c.jsonl"), EndsWith("0 passed, 2 failed\n"));
}

TEST_F(Command, CheckingNothingIsNoPass) {
  folder.write("empty.jsonl", "\n");
  folder.write("long.jsonl",
               R"({"op":"topk","attrs":{"k":1},"inputs":[{"dtype":"int8","shape":[600],"recipe":{}}]})");
  expect(4, "lockstep run empty.jsonl");
  expect(4, "lockstep fuzz --cases 0");
  expect(4, "lockstep bench --filter nothing --out a.csv");
  EXPECT_THAT(expect(4, "lockstep run long.jsonl --algorithm warp"),
              HasSubstr("unsupported long.jsonl:1: warp takes rows of up to"));
  expect(4, "CUDA_VISIBLE_DEVICES= lockstep run long.jsonl --require-gpu");
}

TEST_F(Command, BadInputExitsWith2) {
  folder.write("c.jsonl", kTies);
  folder.write("bad.jsonl", std::string(kTies) + "{oops}\n");
  folder.write("k.jsonl",
               R"({"op":"topk","attrs":{"k":3},"inputs":[{"dtype":"int8","shape":[2],"data":[1,2]}]})");
  folder.write(
      "p.jsonl",
      R"({"op":"topk","attrs":{"k":1},"setup":{"policy":{"max_sample":0}},"inputs":[{"dtype":"int8","shape":[2],"data":[1,2]}]})");
  EXPECT_THAT(expect(2, "lockstep run bad.jsonl"), HasSubstr("bad.jsonl:2: broken JSON"));
  EXPECT_THAT(expect(2, "lockstep run k.jsonl"), HasSubstr("k.jsonl:1: the contract rejects"));
  EXPECT_THAT(expect(2, "lockstep run p.jsonl"), HasSubstr("p.jsonl:1: the policy's max_sample"));
  EXPECT_THAT(expect(2, "lockstep run absent.jsonl"), HasSubstr("absent.jsonl: cannot read"));
  for (const char* words :
       {"", "run", "run . ", "run c.jsonl --op sort", "run c.jsonl --algorithm best",
        "run c.jsonl --impl absent.so", "run c.jsonl --impl c.jsonl", "fuzz --cases -1", "fuzz --shard 3/2",
        "fuzz --out c.jsonl", "bench", "bench --out .", "bench --rounds 0 --out a.csv", "list things",
        "probe", "fuzz --impl mutant:none", R"(run c.jsonl --declare '{"tie":"any"}')"}) {
    expect(2, std::string("lockstep ") + words);
  }
}

TEST_F(Command, FuzzShrinksAndSavesAFailure) {
  for (const char* fault : {"late_ties", "crash"}) {
    const std::string output =
        expect(1, std::string("lockstep fuzz --op topk --cases 60 --max-elements 500 --out ") + fault +
                      faulty(fault));
    const auto saved = harness::read_case_file(*std::filesystem::directory_iterator(folder / fault));
    EXPECT_EQ(saved.at(0).test_case.input_elements(), 2) << output;
    expect(1, replay_command(output));
  }
}

TEST_F(Command, FuzzFindsTheBugInTheExample) {
  const std::string fuzz = "lockstep fuzz --cases 300 --max-elements 500 --out found --impl " +
                           harness::shell_word((build_dir() / "examples/argmax_emulated.so").string());
  EXPECT_THAT(expect(1, fuzz), HasSubstr("the index -1 is out of range"));
  EXPECT_EQ(harness::read_case_file(*std::filesystem::directory_iterator(folder / "found"))
                .at(0)
                .test_case.input_elements(),
            1);
}

TEST_F(Command, JunitKeepsNamesAsText) {
  folder.write(
      "c.jsonl",
      R"({"name":"<b>&\u0001","op":"topk","attrs":{"k":1},"inputs":[{"dtype":"int32","shape":[2],"data":[1,1]}]})");
  expect(1, "lockstep run c.jsonl --junit r.xml" + faulty("late_ties"));
  EXPECT_THAT(read_file(folder / "r.xml"),
              ::testing::AllOf(HasSubstr(R"(tests="1" failures="1")"), HasSubstr("&lt;b&gt;&amp;\\x01"),
                               HasSubstr("<failure message=")));
}

TEST_F(Command, FuzzCentresOnAUsersShapes) {
  folder.write("w.csv", "name,op,dtype,params\na,topk,int32,rows=1 cols=900 k=7\n");
  const std::string output = expect(0, "lockstep fuzz --cases 40 --like w.csv --algorithm heap");
  EXPECT_THAT(output, HasSubstr("dtypes:     int32 (40)\n  elements:   <=4096 (40)\n"));
}

TEST_F(Command, CtrlCKeepsWhatWasFound) {
  const std::string output =
      expect(1, "lockstep fuzz --seconds 600 --out found" + faulty("late_ties") +
                    " & until [ -d found ]; do sleep 0.05; done; kill -INT $!; wait $!");
  EXPECT_THAT(output, HasSubstr("interrupted"));
  expect(1, replay_command(output));
}

TEST_F(Command, FuzzShardsAddUpToTheWhole) {
  const std::string fuzz = "lockstep fuzz --cases 41 --max-elements 100 --backend host";
  EXPECT_THAT(expect(0, fuzz), EndsWith("\n41 passed, 0 failed\n"));
  EXPECT_THAT(expect(0, fuzz + " --shard 0/2"), EndsWith("\n21 passed, 0 failed\n"));
  EXPECT_THAT(expect(0, fuzz + " --shard 1/2"), EndsWith("\n20 passed, 0 failed\n"));
}

TEST_F(Command, ListsOneNameALine) {
  EXPECT_THAT(expect(0, "lockstep list ops"), ::testing::StartsWith("topk\n"));
  EXPECT_THAT(expect(0, "lockstep list algorithms --op topk"),
              ::testing::StartsWith("auto\nclassic\nheap\nsort\n"));
}

}  // namespace
}  // namespace lockstep::testing
