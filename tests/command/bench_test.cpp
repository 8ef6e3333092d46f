// The commands around benchmark CSVs: bench, plan, tune, gate and merge.
#include "tests/command/fixture.h"

namespace lockstep::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kWorkloads =
    "name,op,dtype,params\na,topk,int32,cols=50 k=2\nb,topk,int32,cols=60 k=9\nc,topk,int32,cols=70 k=1\n";
constexpr const char* kBench = "lockstep bench --backend host --workloads w.csv ";

TEST_F(Command, BenchWritesARowForEachRound) {
  folder.write("w.csv", "name,op,dtype,params\n=a,topk,int32,rows=2 cols=600 k=3\n");
  EXPECT_THAT(
      expect(0, "lockstep bench --backend host --workloads w.csv --algorithm all --rounds 2 --out new/o.csv"),
      HasSubstr("emulated us"));
  const auto all = rows("new/o.csv");
  ASSERT_EQ(all.size(), 20);
  for (const harness::CsvRow& row : all) {
    EXPECT_EQ(row.at("workload"), "=a");
    EXPECT_THAT(row.at("device"), HasSubstr("emulated"));
    EXPECT_EQ(row.at("bytes"), "4848");
    EXPECT_EQ(row.at("status"), row.at("algorithm") == "warp" ? "unsupported" : "ok");
    EXPECT_EQ(row.at("median_us").empty(), row.at("algorithm") == "warp");
  }
  EXPECT_EQ(all[1].at("chosen"), "sort");
  EXPECT_EQ(all.back().at("round"), "1");
}

TEST_F(Command, BenchSkipsAlgorithmsAndLimitsSamples) {
  folder.write("w.csv", "name,op,dtype,params\na,where,bool,cols=50\n");
  const std::string bench = std::string(kBench) + "--algorithm all --out o.csv ";
  expect(0, bench + "--skip auto,classic --skip select --samples 2");
  ASSERT_EQ(rows("o.csv").size(), 1);
  EXPECT_EQ(rows("o.csv")[0].at("algorithm"), "look_back");
  EXPECT_THAT(rows("o.csv")[0].at("samples"), ::testing::AnyOf("1", "2"));
  EXPECT_THAT(expect(2, bench + "--skip quick"), HasSubstr("--skip: unknown algorithm \"quick\""));
  expect(2, bench + "--samples 0");
}

TEST_F(Command, BenchGivesNoTimeToAWrongOrCrashingKernel) {
  folder.write("w.csv", "name,op,dtype,params\na,topk,int32,cols=50 k=2\nb,topk,int32,cols=50 k=1\n");
  const std::string bench = "lockstep bench --workloads w.csv --out o.csv";
  expect(1, bench + faulty("first_call_only"));
  EXPECT_EQ(rows("o.csv")[0].at("status"), "wrong");
  EXPECT_EQ(rows("o.csv")[0].at("median_us"), "");
  expect(1, bench + faulty("crash"));
  EXPECT_EQ(rows("o.csv")[0].at("status"), "error");
  EXPECT_EQ(rows("o.csv")[1].at("status"), "ok");
}

TEST_F(Command, AnExistingCsvSurvivesAnInterruptedBench) {
  folder.write("w.csv", "name,op,dtype,params\na,topk,int32,cols=50 k=2\n");
  folder.write("o.csv", "precious");
  expect(4, "lockstep bench --workloads w.csv --out o.csv --timeout 600" + faulty("hang") +
                " & until [ -s o.csv.partial ]; do sleep 0.05; done; kill $!; wait $!");
  EXPECT_EQ(read_file(folder / "o.csv"), "precious");
}

TEST_F(Command, BenchKeepsItsRowsIfTheTestedCodeCrashesAtExit) {
  folder.write("w.csv", kWorkloads);
  EXPECT_THAT(expect(1, std::string(kBench) + "--out o.csv" + faulty("crash_at_exit")),
              HasSubstr("FAILED: the worker ended with signal 6"));
  EXPECT_EQ(rows("o.csv").size(), 3);
}

TEST_F(Command, BenchGoesOnPastAWorkloadThatDoesNotFit) {
  folder.write("w.csv",
               "name,op,dtype,params\na,topk,int32,cols=99999999999999 k=1\nb,topk,int32,cols=5 k=1\n");
  expect(2, std::string(kBench) + "--out o.csv");
  EXPECT_THAT(rows("o.csv").at(0).at("message"), HasSubstr("memory cannot hold"));
  EXPECT_EQ(rows("o.csv").at(1).at("status"), "ok");
}

TEST_F(Command, BenchResumesWithoutMeasuringARowAgain) {
  folder.write("w.csv", kWorkloads);
  expect(0, std::string(kBench) + "--out whole.csv");
  const std::string whole = read_file(folder / "whole.csv");
  const std::size_t last_row = whole.find("\nc,") + 1;
  folder.write("o.csv.partial", whole.substr(0, last_row + 20));
  EXPECT_THAT(expect(0, std::string(kBench) + "--resume --out o.csv"), HasSubstr("resuming after 2 rows"));
  EXPECT_THAT(read_file(folder / "o.csv"), ::testing::StartsWith(whole.substr(0, last_row)));
  EXPECT_EQ(rows("o.csv").size(), 3);

  expect(0, std::string(kBench) + "--resume --rounds 2 --commit mine --out o.csv");
  ASSERT_EQ(rows("o.csv").size(), 6);
  EXPECT_EQ(rows("o.csv").back().at("commit"), "mine");
  EXPECT_THAT(expect(2, "sed -i 's/emulated (host CPU)/A100/' o.csv && " + std::string(kBench) +
                            "--resume --out o.csv"),
              HasSubstr("it was measured on A100"));
  EXPECT_EQ(rows("o.csv").size(), 6);
}

TEST_F(Command, BenchShardsMergeIntoTheWhole) {
  folder.write("w.csv", kWorkloads);
  expect(0, std::string(kBench) + "--shard 0/2 --out 0.csv");
  expect(0, std::string(kBench) + "--shard 1/2 --out 1.csv");
  expect(0, "lockstep merge 0.csv 1.csv 0.csv --out all.csv");
  std::string names;
  for (const harness::CsvRow& row : rows("all.csv")) names += row.at("workload");
  EXPECT_EQ(names, "acb");
  expect(2, "lockstep merge 0.csv 1.csv --out 0.csv");
}

TEST_F(Command, BenchHomesInFromTheRowsThatItHas) {
  folder.write("w.csv",
               "name,op,dtype,params,axis\na,topk,int32,cols=99 k=4,k\nb,topk,int32,cols=99 k=9,k\n");
  std::string csv = "workload,op,dtype,params,implementation,algorithm,device,status,median_us\n";
  for (const char* row :
       {"a,topk,int32,cols=99 k=4,lockstep,heap,@1", "a,topk,int32,cols=99 k=4,lockstep,sort,@2",
        "b,topk,int32,cols=99 k=9,lockstep,heap,@3", "b,topk,int32,cols=99 k=9,lockstep,sort,@2"}) {
    csv += std::string(row).replace(std::string(row).find('@'), 1, "emulated (host CPU),ok,") + "\n";
  }
  folder.write("o.csv", csv);
  const std::string resume = std::string(kBench) + "--algorithm heap --resume --out o.csv";
  EXPECT_THAT(expect(0, resume + " --seconds 0"),
              HasSubstr("sort overtakes heap between 4 and 9\nTime ran out"));
  expect(0, resume);
  EXPECT_EQ(rows("o.csv").back().at("params"), "cols=99 k=6");
}

TEST_F(Command, ATunedPolicySteersAuto) {
  folder.write("w.csv", kWorkloads);
  folder.write(
      "m.csv",
      "workload,op,dtype,params,implementation,algorithm,device,status,median_us\n"
      "a,topk,int32,cols=50 k=2,lockstep,heap,X,ok,1\na,topk,int32,cols=50 k=2,lockstep,sort,X,ok,5\n"
      "b,topk,int32,cols=50 k=8,lockstep,heap,X,ok,9\nb,topk,int32,cols=50 k=8,lockstep,sort,X,ok,5\n");
  EXPECT_THAT(expect(0, "lockstep tune m.csv --out p.json"), HasSubstr("if k <= 4: heap"));
  EXPECT_THAT(read_file(folder / "p.choose.h"), HasSubstr("choose_topk("));
  expect(0, std::string(kBench) + "--policy p.json --out o.csv");
  EXPECT_EQ(rows("o.csv").at(0).at("chosen"), "heap");
  EXPECT_EQ(rows("o.csv").at(1).at("chosen"), "sort");
  expect(0, "lockstep fuzz --op topk --algorithm auto --policy p.json --cases 60 --max-elements 300");
  EXPECT_THAT(expect(2, "lockstep tune m.csv --impl mine --out p.json"), HasSubstr("name one of: lockstep"));
  EXPECT_THAT(expect(2, "lockstep tune m.csv o.csv --out p.json"), HasSubstr("a policy is for one device"));
  expect(2, "lockstep tune m.csv --out m.csv");
  expect(2, "lockstep tune m.csv --out p.json --next m.csv");
  EXPECT_THAT(expect(2, "lockstep tune m.csv --out q.json --next ./q.json"),
              HasSubstr("--out and --next name the same file"));
  expect(4, "lockstep tune o.csv --out p.json");
}

TEST_F(Command, APolicySteersAPluginAndItsFailuresReplayWithoutIt) {
  folder.write(
      "p.json",
      R"({"implementation":"faulty","rules":{"topk":[{"algorithm":"crash","when":{"k":{"min":3}}}]}})");
  const std::string output = expect(
      1, "lockstep fuzz --policy p.json --cases 99 --max-elements 500 --stop-at-first" + faulty("auto"));
  EXPECT_THAT(output, HasSubstr("algorithm: crash"));
  expect(1, replay_command(output));
  EXPECT_THAT(expect(2, "lockstep fuzz --policy p.json"), HasSubstr("which is not under test"));
  folder.write("p.json", R"({"rules":{"topk":[{"algorithm":"quick"}]}})");
  EXPECT_THAT(expect(2, "lockstep fuzz --policy p.json"), HasSubstr("names the algorithm \"quick\""));
}

TEST_F(Command, GateExitsByItsVerdict) {
  const auto write = [&](const std::string& name, const std::string& ending) {
    std::string csv = "workload,op,dtype,params,implementation,algorithm,device,round,status,median_us\n";
    for (const char* round : {"0,", "1,", "2,"})
      csv += std::string("a,topk,int32,cols=50 k=2,lockstep,auto,X,") + round + ending + "\n";
    folder.write(name, csv);
  };
  write("base.csv", "ok,10");
  write("slow.csv", "ok,11");
  write("wrong.csv", "wrong,");
  expect(0, "lockstep gate slow.csv base.csv");
  EXPECT_THAT(expect(3, "lockstep gate base.csv slow.csv --markdown r.md"), HasSubstr("+10.0%"));
  EXPECT_THAT(read_file(folder / "r.md"), HasSubstr("| slower | a | auto | 10.0 | 11.0 | +10.0% |"));
  expect(0, "lockstep gate base.csv slow.csv --threshold 0.15");
  expect(1, "lockstep gate base.csv wrong.csv");
  expect(2, "lockstep gate base.csv slow.csv --threshold -1");
  expect(2, "lockstep gate base.csv absent.csv");
}

TEST_F(Command, OurKernelsAsAPluginPlanAsTheCommandsDo) {
  const std::string plugin = " --impl " + harness::shell_word((build_dir() / "lockstep.so").string());
  const std::string plans = expect(0, "lockstep plan --backend host");
  EXPECT_THAT(plans, HasSubstr("rows=65536 cols=256 k=8 sorted=1,lockstep,auto,warp,71303168,"));
  EXPECT_EQ(expect(0, "lockstep plan --backend host" + plugin), plans);
  expect(0, "lockstep fuzz --cases 30 --max-elements 300" + plugin);
}

}  // namespace
}  // namespace lockstep::testing
