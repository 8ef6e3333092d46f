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
  ASSERT_EQ(all.size(), 24);
  for (const harness::CsvRow& row : all) {
    EXPECT_EQ(row.at("workload"), "=a");
    EXPECT_THAT(row.at("device"), HasSubstr("emulated"));
    EXPECT_EQ(row.at("bytes"), "4848");
    const bool is_unsupported = row.at("algorithm") == "warp" || row.at("algorithm") == "cluster";
    EXPECT_EQ(row.at("status"), is_unsupported ? "unsupported" : "ok");
    EXPECT_EQ(row.at("median_us").empty(), is_unsupported);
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
  ASSERT_EQ(rows("o.csv").size(), 4);
  EXPECT_EQ(rows("o.csv")[2].at("status"), "ok");
  EXPECT_THAT(expect(1, "lockstep gate o.csv o.csv"), HasSubstr("crash: the worker ended with signal 6"));
  expect(1, std::string(kBench) + "--resume --out o.csv" + faulty("crash_at_exit"));
}

TEST_F(Command, ASecondWriterOfOneFileIsRefused) {
  folder.write("w.csv", kWorkloads);
  expect(0, std::string(kBench) + "--out other.csv");
  const std::string output =
      expect(4, "lockstep bench --workloads w.csv --out o.csv --timeout 600" + faulty("hang") +
                    " & until [ -s o.csv.partial ]; do sleep 0.05; done; " + kBench +
                    "--out o.csv; echo bench $?; lockstep merge other.csv --out o.csv; echo merge $?; kill "
                    "$!; wait $!");
  EXPECT_THAT(output, HasSubstr("another run is writing it; give each its own file\nbench 2"));
  EXPECT_THAT(output, HasSubstr("merge 2"));
  expect(0, std::string(kBench) + "--out o.csv");
}

TEST_F(Command, NoOutputReplacesAnInput) {
  folder.write("w.csv", kWorkloads);
  std::filesystem::copy(build_dir() / "tests/faulty_plugin.so", folder / "p.so");
  const std::string plugin = read_file(folder / "p.so");
  expect(0, std::string(kBench) + "--impl ./p.so --out m.csv && cp m.csv n.csv.partial && ln -s p.so link");
  for (const char* command :
       {"bench --workloads w.csv --impl p.so --out p.so", "bench --workloads w.csv --impl p.so --out link",
        "tune m.csv --impl p.so --out p.so", "tune m.csv --impl p.so --out q.json --cpp p.so",
        "gate m.csv m.csv --markdown m.csv", "merge n.csv.partial --out n.csv"}) {
    EXPECT_THAT(expect(2, std::string("lockstep ") + command), HasSubstr("would overwrite an input"));
  }
  EXPECT_TRUE(read_file(folder / "p.so") == plugin);
}

TEST_F(Command, TuneChecksItsOutputsFirstAndStopsWhenInterrupted) {
  folder.write("p.json", "precious");
  EXPECT_THAT(expect(2, "lockstep tune absent.csv --out p.json/q.json"), HasSubstr("cannot write"));
  // Opening the pipe waits for tune to open it, and then tune waits for its rows.
  EXPECT_THAT(
      expect(
          4,
          "mkfifo m.csv; lockstep tune m.csv --out p.json & exec 3>m.csv; kill -INT $!; exec 3>&-; wait $!"),
      HasSubstr("interrupted"));
  EXPECT_EQ(read_file(folder / "p.json"), "precious");
}

TEST_F(Command, BenchIgnoresGoogleBenchmarksVariables) {
  folder.write("w.csv", kWorkloads);
  expect(0, "BENCHMARK_LIST_TESTS=1 BENCHMARK_DISPLAY_AGGREGATES_ONLY=1 BENCHMARK_OUT=w.csv " +
                std::string(kBench) + "--out o.csv");
  EXPECT_EQ(read_file(folder / "w.csv"), kWorkloads);
}

TEST_F(Command, TheFloorLeavesOutATableThatFewQueriesTouch) {
  folder.write("w.csv",
               "name,op,dtype,params\na,searchsorted,int32,table=1000 "
               "queries=100\nb,searchsorted,int32,table=200000 queries=100\n"
               "c,bucketize,int32,boundaries=200000 count=100\n");
  expect(0, std::string(kBench) + "--samples 1 --out o.csv");
  const auto all = rows("o.csv");
  EXPECT_EQ(all.at(1).at("bytes"), "800800");
  // One process measures its launch and its rate once, so equal bytes give equal floors.
  EXPECT_EQ(all.at(1).at("floor_us"), all.at(0).at("floor_us"));
  EXPECT_EQ(all.at(2).at("floor_us"), all.at(0).at("floor_us"));
}

TEST_F(Command, ClocksAreKeptApart) {
  folder.write("w.csv", "name,op,dtype,params,clock\na,where,bool,cols=50,\nb,where,bool,cols=60,Cold\n");
  const std::string bench = std::string(kBench) + "--algorithm all --skip auto,classic --resume --out o.csv";
  expect(0, bench);
  expect(0, bench + " --clock warm");
  std::string measured;
  for (const harness::CsvRow& row : rows("o.csv")) measured += row.at("workload") + row.at("clock") + " ";
  EXPECT_EQ(measured, "acold acold bcold bcold awarm awarm ");
  EXPECT_THAT(expect(2, "lockstep tune o.csv --out p.json"), HasSubstr("choose one with --clock"));
  EXPECT_THAT(expect(0, "lockstep tune o.csv --clock warm --out p.json"), HasSubstr("from 1 shapes"));
  expect(2, bench + " --clock hot");
  folder.write("w.csv", kWorkloads);
  expect(1, std::string(kBench) + "--clock warm --out o.csv" + faulty("first_call_only"));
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

  expect(0, std::string(kBench) + "--resume --rounds 2 --out o.csv");
  ASSERT_EQ(rows("o.csv").size(), 6);
  EXPECT_THAT(expect(2, "sed -i 's/emulated (host CPU)/A100/' o.csv && " + std::string(kBench) +
                            "--resume --out o.csv"),
              HasSubstr("it was measured on A100"));
  EXPECT_EQ(rows("o.csv").size(), 6);
}

TEST_F(Command, BenchResumesOnlyWithTheSameCode) {
  folder.write("w.csv", kWorkloads);
  folder.write("p.json", R"({"implementation":"faulty","rules":{}})");
  std::filesystem::copy(build_dir() / "tests/faulty_plugin.so", folder / "p.so");
  const std::string resume = std::string(kBench) + "--impl p.so --resume --out o.csv --commit ";
  expect(0, resume + "mine");
  EXPECT_EQ(rows("o.csv").back().at("commit"), "mine");
  const std::string before = read_file(folder / "o.csv");
  EXPECT_THAT(expect(0, resume + "mine"), HasSubstr("nothing was left to measure"));
  EXPECT_THAT(expect(2, resume + "yours"), HasSubstr("at the commit mine, and this is yours"));
  EXPECT_THAT(expect(2, resume + "mine --policy p.json"), HasSubstr("another policy"));
  EXPECT_THAT(expect(2, "echo >>p.so && " + resume + "mine"), HasSubstr("another build of faulty"));
  EXPECT_EQ(read_file(folder / "o.csv"), before);
  EXPECT_FALSE(std::filesystem::exists(folder / "o.csv.partial"));
}

TEST_F(Command, APartialFileCostsNoFinishedRow) {
  folder.write("w.csv", kWorkloads);
  const std::string resume = std::string(kBench) + "--resume --out o.csv";
  expect(0, resume);
  const std::string whole = read_file(folder / "o.csv");
  expect(0, std::string(kBench) + "--filter a --out a.csv && cp a.csv o.csv.partial");
  expect(0, "touch -d yesterday o.csv.partial && " + resume);
  EXPECT_EQ(read_file(folder / "o.csv"), whole);
  expect(0, "cp a.csv o.csv.partial && " + resume);
  EXPECT_EQ(read_file(folder / "o.csv"), read_file(folder / "a.csv") + whole.substr(whole.find("\nb,") + 1));

  // As pandas saves it.
  expect(0, "sed -i '1s/^/,/; 2,$s/^/7,/' o.csv && " + resume);
  EXPECT_EQ(rows("o.csv").size(), 3);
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
  expect(0, "lockstep gate base.csv slow.csv --threshold 15%");
  expect(3, "lockstep gate base.csv slow.csv --threshold 5%");
  EXPECT_THAT(expect(0, "lockstep gate base.csv slow.csv --threshold 5"), HasSubstr("means 500%"));
  expect(2, "lockstep gate base.csv slow.csv --threshold %");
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
