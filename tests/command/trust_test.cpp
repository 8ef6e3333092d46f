// What a verdict of the fuzzer is worth: it catches every seeded bug, and raises no false alarm on correct
// kernels that promise less than ours.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "harness/plugin/implementation.h"
#include "harness/support/text.h"
#include "operations/builtins.h"
#include "operations/list.h"
#include "operations/mutants/mutants.h"
#include "tests/support/backends.h"
#include "tests/support/files.h"

namespace lockstep::testing {
namespace {

using Subject = std::tuple<std::string, lockstep_backend>;

std::string backend_name(lockstep_backend backend) {
  return backend == LOCKSTEP_BACKEND_HOST ? "host" : "cuda";
}

std::string subject_name(const ::testing::TestParamInfo<Subject>& info) {
  return std::get<0>(info.param) + "_" + backend_name(std::get<1>(info.param));
}

class OnABackend : public ::testing::TestWithParam<Subject> {
 protected:
  void SetUp() override {
    if (open_backend(std::get<1>(GetParam())) == nullptr) GTEST_SKIP() << "needs a GPU";
  }

  CommandResult lockstep(const std::string& words) {
    return folder.shell("lockstep " + words + " --backend " + backend_name(std::get<1>(GetParam())));
  }

  ScratchFolder folder;
};

using Mutant = OnABackend;

TEST_P(Mutant, IsCaughtAndItsCaseReplays) {
  const std::string implementation = " --impl mutant:" + std::get<0>(GetParam());
  const CommandResult fuzzed =
      lockstep("fuzz --cases 3000 --stop-at-first --shrink-seconds 0 --out found" + implementation);
  ASSERT_EQ(fuzzed.status, 1) << fuzzed.output;
  EXPECT_EQ(lockstep("run found/*.jsonl" + implementation).status, 1);
  EXPECT_EQ(lockstep("run found/*.jsonl").status, 0);
  EXPECT_EQ(lockstep("run found/*.jsonl --impl mutant:control").status, 0);
}

using Control = OnABackend;

TEST_P(Control, PassesWithNoBugSwitchedOn) {
  const CommandResult result =
      lockstep("fuzz --cases 100 --impl mutant:control --op " + std::get<0>(GetParam()));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.output, ::testing::EndsWith("\n100 passed, 0 failed\n"));
}

#define LOCKSTEP_NAME_OF(op) #op,
INSTANTIATE_TEST_SUITE_P(All, Control,
                         ::testing::Combine(::testing::ValuesIn(std::vector<std::string>{
                                                LOCKSTEP_FOR_EACH_OPERATION(LOCKSTEP_NAME_OF)}),
                                            ::testing::Values(LOCKSTEP_BACKEND_HOST, LOCKSTEP_BACKEND_CUDA)),
                         subject_name);
#undef LOCKSTEP_NAME_OF

std::vector<Subject> all_mutants() {
  std::vector<Subject> subjects;
  for (const lockstep_backend backend : {LOCKSTEP_BACKEND_HOST, LOCKSTEP_BACKEND_CUDA}) {
    for (const std::string& name : properties::mutant_names(backend)) subjects.emplace_back(name, backend);
  }
  return subjects;
}

INSTANTIATE_TEST_SUITE_P(All, Mutant, ::testing::ValuesIn(all_mutants()), subject_name);

class Habit : public OnABackend {
 protected:
  static std::string path() { return build_dir() / "tests/habits" / (subject_name({GetParam(), 0}) + ".so"); }
  static std::string op() { return std::get<0>(GetParam()) == "PaddedRows" ? "segmented_topk" : "topk"; }
  static std::string declaration() {
    return harness::Implementation(*operations::find_implementation(path(), std::get<1>(GetParam())))
        .declaration(op());
  }
};

TEST_P(Habit, PassesUnderItsDeclaration) {
  const CommandResult result =
      lockstep("fuzz --cases 500 --max-elements 10000 --impl " + harness::shell_word(path()));
  EXPECT_THAT(result.output, ::testing::EndsWith("\n500 passed, 0 failed\n"));
}

TEST_P(Habit, ProbeFindsItsDeclaration) {
  const CommandResult result = lockstep("probe --op " + op() + " --impl " + harness::shell_word(path()));
  ASSERT_EQ(result.status, 0) << result.output;
  EXPECT_EQ(nlohmann::json::parse(result.output.substr(result.output.rfind("\n{"))),
            nlohmann::json::parse(declaration()));
}

INSTANTIATE_TEST_SUITE_P(All, Habit,
                         ::testing::Combine(::testing::Values("PaddedRows", "SharedScratch", "OwnStream",
                                                              "NoStride", "OneRow", "Router"),
                                            ::testing::Values(LOCKSTEP_BACKEND_HOST, LOCKSTEP_BACKEND_CUDA)),
                         subject_name);

}  // namespace
}  // namespace lockstep::testing
