// Files that the release 1698160 wrote open whole.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "harness/model/case_file.h"
#include "harness/model/policy_file.h"
#include "tests/command/fixture.h"

namespace lockstep::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

class Released : public Command {
 protected:
  void SetUp() override {
    expect(0, "cp " + harness::shell_word((source_dir() / "tests/released/1698160/files").string()) + "/* .");
  }
};

TEST_F(Released, CaseFilesRunAndLoseNothing) {
  EXPECT_THAT(expect(0, "lockstep run *.jsonl"), EndsWith("\n19 passed, 0 failed\n"));
  for (const char* name : {"failures.jsonl", "shrunk_failures.jsonl"}) {
    std::ifstream file(folder / name);
    for (std::string line; std::getline(file, line);)
      EXPECT_EQ(nlohmann::json::parse(format_case(harness::parse_case(line))), nlohmann::json::parse(line));
  }
}

TEST_F(Released, ABenchmarkCsvKeepsEveryRow) {
  expect(0, "lockstep merge times.csv --out merged.csv");
  const auto before = rows("times.csv");
  EXPECT_EQ(before.size(), 142);
  const auto after = rows("merged.csv");
  ASSERT_EQ(after.size(), before.size());
  for (std::size_t i = 0; i < before.size(); ++i) {
    for (const char* column :
         {"workload", "params", "algorithm", "chosen", "round", "median_us", "status", "commit"})
      EXPECT_EQ(after[i].at(column), before[i].at(column)) << column << " of row " << i;
  }
  expect(0, "lockstep tune times.csv --folds 1 --out again.json");
  // Two rounds of an emulator differ by up to four times, so the gate matches every row but cannot tell.
  const std::string verdicts = expect(4, "lockstep gate times.csv merged.csv --threshold 0.99");
  EXPECT_THAT(verdicts, HasSubstr("the noise is too large"));
  const std::regex unchanged(R"(\+0\.0%)");
  EXPECT_EQ(2 * std::distance(std::sregex_iterator(verdicts.begin(), verdicts.end(), unchanged), {}),
            std::ranges::count_if(before, [](const auto& row) { return row.at("status") == "ok"; }));
}

TEST_F(Released, APolicyKeepsEveryRuleAndSteers) {
  EXPECT_EQ(nlohmann::json::parse(format_policy(harness::read_policy(folder / "policy.json"))),
            nlohmann::json::parse(read_file(folder / "policy.json")));
  folder.write("w.csv", "name,op,dtype,params\nnarrow,topk,float32,rows=4 cols=64 k=1\n");
  EXPECT_THAT(expect(0, "lockstep plan --workloads w.csv --policy policy.json"), HasSubstr(",auto,sort,"));
}

}  // namespace
}  // namespace lockstep::testing
