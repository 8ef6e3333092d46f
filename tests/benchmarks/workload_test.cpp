#include "harness/model/workload.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "benchmarks/measurement.h"
#include "harness/model/case_file.h"
#include "harness/model/policy_file.h"
#include "harness/support/csv.h"
#include "harness/support/errors.h"
#include "harness/support/json.h"
#include "tests/support/files.h"

namespace lockstep::benchmarks {
namespace {

using ::testing::HasSubstr;

std::vector<Workload> read_list(const std::string& text) {
  return harness::read_workloads(std::istringstream(text), "w.csv");
}

TEST(Workloads, ReadTheSameHoweverTheyWereSaved) {
  for (const char* text :
       {"name,op,dtype,params\na b,topk,int8,cols=4 k=1\n",
        "\xef\xbb\xbfName;OP;DType;Params\r\n\r\n;;;\r\na b;TopK;INT8;cols=4 k=1",
        "My shapes\nparams\tnote\tname\tdtype\top\n\"cols=4 k=1\"\t\"two\nlines\"\ta b\tint8\ttopk\n",
        "\"name\", \"op\", \"dtype\", \"params\"\r a b , topk, int8, cols=4 k=1,,\r",
        ("# From R\n\"\",name,op,dtype,params,axis,clock\n#a \"note\n1,a b,topk,int8,cols=4 k=1,NA,NA\n"
         "# 2,c,topk,int8,k=1,NA,NA\n"),
        "name,op,dtype,params,note\na b,topk,int8,cols=4 k=1,gr\366\337er\n"}) {
    const std::vector<Workload> workloads = read_list(text);
    ASSERT_EQ(workloads.size(), 1) << text;
    EXPECT_THAT(workloads[0], ::testing::FieldsAre("a b", "topk", "int8", "cols=4 k=1", "", "", "",
                                                   Clock::Cold, ::testing::IsEmpty()));
  }
}

TEST(Workloads, BadFilesNameTheLineAndTheCause) {
  const std::string header = "name,op,dtype,params\n";
  const std::vector<std::pair<std::string, std::string>> files{
      {"name,op,params\na,topk,k=1\n", "w.csv: no header row has the column dtype"},
      {header, "no workloads"},
      {header + "a,topk,int8,cols=4\n", "w.csv:2: params lacks k="},
      {header + "a,topk,int8,cols=4 k=1 colums=3\n", "unknown word colums="},
      {header + "a,topk,int8,cols=4e3 k=1\n", "cols must be a whole number"},
      {header + "a,topk,int8,cols=4,k=1\n", "5 fields"},
      {header + "gr\xf6n,topk,int8,cols=4 k=1\n", "w.csv:2: the name \"gr\ufffdn\" is not UTF-8"},
      {"name,op,dtype,params,clock\na,topk,int8,cols=4 k=1,hot\n",
       "w.csv:2: clock must be one of cold, warm, wall"},
      {header + "a,topk,int8,\"cols=4 k=1\n", "inside a quoted field"},
      {header + "a,topk,int8,cols=4 k=1\na,topk,int8,cols=5 k=1\n", "w.csv:3: the name \"a\" appears twice"}};
  for (const auto& file : files) {
    EXPECT_THAT([&] { read_list(file.first); },
                ::testing::ThrowsMessage<harness::BadInput>(HasSubstr(file.second)));
  }
}

TEST(Workloads, NamesStayTextInASpreadsheetAndComeBack) {
  EXPECT_EQ(harness::csv_line({"=1+1", "a,\"b\""}), "'=1+1,\"a,\"\"b\"\"\"\n");
  for (const std::string name : {"=1+1", "'=x", "-2", "@a", "# a", "'quoted'", " padded ", "a;b\nc"}) {
    EXPECT_EQ(
        read_list("name,op,dtype,params\n" + harness::csv_line({name, "topk", "int8", "cols=1 k=1"}))[0].name,
        name);
  }
}

TEST(Workloads, MayHaveDecimalCommasAndNumberedNames) {
  EXPECT_EQ(read_list("name;op;dtype;params\na;where;bool;cols=8 density=0,25\n")[0].params,
            "cols=8 density=0.25");
  EXPECT_EQ(read_list("name,op,dtype,params\n#1,topk,int8,cols=4 k=1\n")[0].name, "#1");
}

std::vector<Measurement> read_times(char separator, const std::vector<std::string>& times) {
  std::string text = "workload|op|dtype|params|implementation|algorithm|device|status|message|median_us\n";
  for (const std::string& time : times) text += "a|topk|int8|k=1|mine|auto|card|ok|cut \xc3|" + time + "\n";
  std::ranges::replace(text, '|', separator);
  Measurements rows;
  rows.read(std::istringstream(text), "m.csv");
  return rows.rows();
}

TEST(Measurements, ReadNumbersAsTheyWereMeant) {
  EXPECT_EQ(read_times('\t', {"12,5"})[0].timing.median_us, 12.5);
  EXPECT_THAT([] { read_times('\t', {"1,234", "987.5"}); },
              ::testing::ThrowsMessage<harness::BadInput>(HasSubstr("m.csv:3: median_us has points")));
  EXPECT_THAT(csv_row(read_times(',', {"0.0004"})[0]), HasSubstr(",0.0004,"));
  EXPECT_EQ(read_times(',', {"1"})[0].message, "cut \ufffd");
}

TEST(Json, ReadsNonFiniteNumbersAsPythonWritesThem) {
  EXPECT_EQ(harness::to_line(harness::parse_json(R"({"NaN \" NaN":[NaN, Infinity,-Infinity]})")),
            R"({"NaN \" NaN":["nan","inf","-inf"]})");
}

TEST(Json, CommentsAreSkippedInCaseFilesAndPolicies) {
  testing::ScratchFolder folder;
  const auto cases = harness::read_case_file(folder.write(
      "a.jsonl",
      "# one\n  // two\n"
      R"({"op":"topk","attrs":{"k":1},"inputs":[{"dtype":"float32","shape":[1],"data":[NaN]}]})"));
  ASSERT_EQ(cases.size(), 1);
  EXPECT_EQ(cases[0].line, 3);
  EXPECT_EQ(harness::parse_policy("// Mine\n{\"device\": \"a // b\", \"rules\": {}}").device, "a // b");
}

TEST(Timing, AWarmSampleIsAShareOfManyCalls) {
  const auto backend = harness::make_host_backend();
  for (const Clock clock : {Clock::Cold, Clock::Warm}) {
    int calls = 0;
    int samples = 0;
    take_samples(sampler_for(*backend, clock, {[&] { ++calls; }, true, [&] { ++samples; }}).value());
    EXPECT_EQ(calls, samples * (clock == Clock::Warm ? 20 : 1));
  }
}

TEST(Timing, ItWaitsUntilTheTimeIsSteady) {
  const auto timing_of = [](std::vector<double> first_seconds, double later_seconds) {
    std::size_t taken = 0;
    return take_samples(
        {[&] { return taken < first_seconds.size() ? first_seconds[taken++] : later_seconds; }});
  };
  EXPECT_NEAR(timing_of({0.2}, 0.002).median_us, 2000, 1);
  EXPECT_NEAR(timing_of(std::vector(20, 3e-5), 1e-5).median_us, 10, 0.1);
  EXPECT_THAT(timing_of({0.9, 0.3}, 0.1), ::testing::FieldsAre(2, 1e5, 1e5, 1e5));
}

TEST(Timing, TheWarmFloorLeavesOutWhatTheCacheHolds) {
  const Floor floor{.launch_us = 2, .bytes_per_us = 10, .cached_bytes = 100};
  EXPECT_EQ(floor.microseconds(60), 2);
  EXPECT_EQ(floor.microseconds(130), 5);
}

TEST(Timing, PercentilesInterpolate) {
  EXPECT_THAT(summarize({50, 10, 40, 20, 30, 60}), ::testing::FieldsAre(6, 35, 15, 55));
  EXPECT_THAT(summarize({7}), ::testing::FieldsAre(1, 7, 7, 7));
}

}  // namespace
}  // namespace lockstep::benchmarks
