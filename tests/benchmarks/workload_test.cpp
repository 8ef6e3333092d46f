#include "harness/model/workload.h"

#include <gmock/gmock.h>

#include <sstream>

#include "benchmarks/timing.h"
#include "harness/support/csv.h"
#include "harness/support/errors.h"

namespace lockstep::benchmarks {
namespace {

using ::testing::HasSubstr;

std::vector<Workload> read(const std::string& text) {
  return read_workloads(std::istringstream(text), "w.csv");
}

TEST(Workloads, ReadTheSameHoweverTheyWereSaved) {
  for (const char* text :
       {"name,op,dtype,params\na b,topk,int8,cols=4 k=1\n",
        "\xef\xbb\xbfName;OP;DType;Params\r\n\r\n;;;\r\na b;TopK;INT8;cols=4 k=1",
        "My shapes\nparams\tnote\tname\tdtype\top\n\"cols=4 k=1\"\t\"two\nlines\"\ta b\tint8\ttopk\n",
        "\"name\", \"op\", \"dtype\", \"params\"\r a b , topk, int8, cols=4 k=1,,\r"}) {
    const std::vector<Workload> workloads = read(text);
    ASSERT_EQ(workloads.size(), 1) << text;
    EXPECT_THAT(workloads[0], ::testing::FieldsAre("a b", "topk", "int8", "cols=4 k=1", "", "", ""));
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
      {header + "a,topk,int8,\"cols=4 k=1\n", "inside a quoted field"},
      {header + "a,topk,int8,cols=4 k=1\na,topk,int8,cols=5 k=1\n", "w.csv:3: the name \"a\" appears twice"}};
  for (const auto& file : files) {
    EXPECT_THAT([&] { read(file.first); },
                ::testing::ThrowsMessage<harness::BadInput>(HasSubstr(file.second)));
  }
}

TEST(Workloads, NamesStayTextInASpreadsheetAndComeBack) {
  EXPECT_EQ(harness::csv_line({"=1+1", "a,\"b\""}), "'=1+1,\"a,\"\"b\"\"\"\n");
  for (const std::string name : {"=1+1", "'=x", "-2", "@a", "'quoted'", " padded ", "a;b\nc"}) {
    EXPECT_EQ(
        read("name,op,dtype,params\n" + harness::csv_line({name, "topk", "int8", "cols=1 k=1"}))[0].name,
        name);
  }
}

TEST(Timing, PercentilesInterpolate) {
  EXPECT_THAT(summarize({50, 10, 40, 20, 30, 60}), ::testing::FieldsAre(6, 35, 15, 55));
  EXPECT_THAT(summarize({7}), ::testing::FieldsAre(1, 7, 7, 7));
}

}  // namespace
}  // namespace lockstep::benchmarks
