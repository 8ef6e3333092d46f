// A run that checked too little says so, and no file is lost.
#include <gmock/gmock.h>

#include <typeinfo>

#include "harness/backend/cuda_probes.h"
#include "harness/worker/worker.h"
#include "tests/command/fixture.h"

namespace lockstep::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

using FalsePass = Command;

TEST_F(FalsePass, AnInterruptedRunIsInconclusive) {
  folder.write("c.jsonl", topk_case("5,9"));
  for (const char* signal : {"INT", "TERM"}) {
    for (const char* words : {"fuzz --cases 1000000", "run c.jsonl"}) {
      folder.write("r.xml", "<?xml of an earlier run");
      const std::string output =
          expect(4, fmt::format("rm -f child; lockstep {} --timeout 600 --junit r.xml{} & "
                                "until [ -s child ]; do sleep 0.05; done; kill -{} $!; wait $!",
                                words, faulty("hang_with_child"), signal));
      EXPECT_THAT(output, HasSubstr("interrupted"));
      EXPECT_THAT(read_file(folder / "r.xml"), AllOf(HasSubstr(R"(errors="1")"), HasSubstr("interrupted")));
    }
  }
}

TEST_F(FalsePass, CasesThatPassedDoNotMakeUpForAnInterruption) {
  const std::string output = expect(
      4, "lockstep fuzz --cases 1000000000 --max-elements 50 --declare '{\"k\":0}' --junit r.xml" +
             faulty("rare") + " & until [ -s processes ]; do sleep 0.05; done; sleep 0.3; kill $!; wait $!");
  EXPECT_THAT(output, HasSubstr("interrupted"));
  EXPECT_THAT(read_file(folder / "r.xml"), HasSubstr(R"(errors="1")"));
}

TEST_F(FalsePass, ARunThatEndsInAnErrorLeavesNoCleanReport) {
  folder.write("c.jsonl", topk_case("5,9"));
  expect(0, "lockstep run c.jsonl --junit r.xml");
  EXPECT_THAT(read_file(folder / "r.xml"), HasSubstr(R"(tests="1" failures="0" errors="0" skipped="0")"));
  expect(2, "lockstep run c.jsonl --junit r.xml --impl absent.so");
  EXPECT_THAT(read_file(folder / "r.xml"), AllOf(HasSubstr(R"(errors="1")"), HasSubstr("absent.so")));
  EXPECT_FALSE(exists(folder / "r.xml.partial"));
}

TEST_F(FalsePass, SanitizingWithoutAGpuSaysThatItDidNot) {
  EXPECT_THAT(expect(0, "lockstep fuzz --cases 9 --backend host --sanitize --junit r.xml" + faulty("auto")),
              HasSubstr("warning: --sanitize ran no sanitizer"));
  EXPECT_THAT(read_file(folder / "r.xml"), HasSubstr(R"(skipped="1")"));
}

TEST(Sanitizer, LeavesOutOnlyTheKernelsOfTheHarness) {
  const std::string filter = harness::sanitizer_command("memcheck").back();
  ASSERT_THAT(filter, ::testing::StartsWith("kns="));
  const auto matches = HasSubstr(filter.substr(4));
  EXPECT_THAT(typeid(harness::probes::Comparison).name(), matches);
  for (const char* users : {"_Z14select_nprobesPKfPi", "_ZN6probes6selectEPf", "select_nprobes"})
    EXPECT_THAT(users, Not(matches));
}

TEST(Sanitizer, PadsAllocationsOnlyForTheToolThatTakesPadding) {
  EXPECT_THAT(harness::sanitizer_command("memcheck"), ::testing::Contains("--padding"));
  EXPECT_THAT(harness::sanitizer_command("racecheck"), Not(::testing::Contains("--padding")));
}

TEST_F(FalsePass, SupportingOnlyEmptyInputsIsInconclusive) {
  EXPECT_THAT(expect(4, "lockstep fuzz --cases 300 --max-elements 500 --junit r.xml" + faulty("only_empty")),
              AllOf(HasSubstr("nothing was checked but empty or bad input"), Not(HasSubstr("\n0 passed"))));
  EXPECT_THAT(read_file(folder / "r.xml"), HasSubstr(R"(tests="2" failures="0" errors="1" skipped="1")"));
  folder.write("c.jsonl", topk_case("", 0) + topk_case("5,9"));
  expect(4, "lockstep run c.jsonl" + faulty("only_empty"));
  expect(0, "lockstep run c.jsonl --line 1" + faulty("only_empty"));
  EXPECT_THAT(expect(0, R"(lockstep fuzz --cases 99 --declare '{"cols":0}')" + faulty("auto")),
              HasSubstr("warning: topk: every case that passed was empty or bad input"));
}

TEST_F(FalsePass, SkippingMostCasesDrawsAWarning) {
  const std::string fuzz = "lockstep fuzz --cases 300 --max-elements 500";
  EXPECT_THAT(expect(0, fuzz + faulty("picky")),
              ::testing::ContainsRegex("warning: topk: most cases were skipped: .* an awkward width"));
  EXPECT_THAT(expect(0, fuzz + faulty("auto")), Not(HasSubstr("warning")));
}

TEST_F(FalsePass, AnUnknownAlgorithmInACaseIsBadInput) {
  folder.write("c.jsonl", topk_case("5,9") + topk_case("5,9", 1, R"("algorithm":"hep")"));
  EXPECT_THAT(expect(2, "lockstep run c.jsonl"), HasSubstr(R"(c.jsonl:2: unknown algorithm "hep")"));
  expect(0, "lockstep run c.jsonl --algorithm heap");
  // One of ours is no mistake, though the plugin lacks it.
  folder.write("c.jsonl",
               topk_case("5,9", 1, R"("algorithm":"auto")") + topk_case("5,9", 1, R"("algorithm":"heap")"));
  EXPECT_THAT(expect(0, "lockstep run c.jsonl --impl " + faulty_plugin()), HasSubstr("1 unsupported"));
}

TEST_F(FalsePass, AFindingThatCannotBeSavedIsPrinted) {
  folder.write("file", "");
  const std::string output =
      expect(1, "lockstep fuzz --cases 60 --max-elements 500 --out file/found" + faulty("late_ties"));
  EXPECT_THAT(output, AllOf(HasSubstr("wrong result"), HasSubstr("not saved: file/found/")));
  const std::size_t start = output.find("it would hold:\n") + 15;
  folder.write("pasted.jsonl", output.substr(start, output.find('\n', start) - start));
  expect(1, "lockstep run pasted.jsonl" + faulty("late_ties"));
}

TEST_F(FalsePass, AReportNeverReplacesAnInput) {
  folder.write("x.npy", npy_bytes("'<i4'", "(1,)", "1234"));
  folder.write("c.jsonl", R"({"op":"topk","attrs":{"k":1},"inputs":[{"npy":"x.npy"}]})");
  folder.write("p.json", R"({"rules":{}})");
  expect(0, "cp " + faulty_plugin() + " p.so; mkdir before; cp x.npy c.jsonl p.json p.so before");
  for (const char* words :
       {"run c.jsonl --junit ./c.jsonl", "run c.jsonl --junit x.npy",
        "run c.jsonl --policy p.json --junit p.json", "fuzz --cases 1 --like c.jsonl --junit c.jsonl",
        "fuzz --cases 1 --impl p.so --algorithm auto --junit p.so"}) {
    EXPECT_THAT(expect(2, std::string("lockstep ") + words), HasSubstr("would overwrite an input"));
  }
  expect(0, "for f in x.npy c.jsonl p.json p.so; do cmp $f before/$f || exit 1; done");
}

TEST_F(FalsePass, JunitIsUtf8WhateverAFileIsCalled) {
  folder.write("caf\xe9.jsonl", topk_case("1,1"));
  expect(1, "lockstep run caf*.jsonl --junit r.xml" + faulty("late_ties"));
  EXPECT_THAT(read_file(folder / "r.xml"), AllOf(HasSubstr("caf\uFFFD.jsonl:1"), Not(HasSubstr("\xe9"))));
}

}  // namespace
}  // namespace lockstep::testing
