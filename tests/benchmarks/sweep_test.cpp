#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "benchmarks/measure.h"
#include "benchmarks/sweep/crossings.h"
#include "benchmarks/sweep/suites.h"
#include "harness/model/registry.h"
#include "harness/support/errors.h"
#include "operations/own_kernels.h"
#include "tests/benchmarks/rows.h"
#include "tests/support/files.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;
using ::testing::HasSubstr;

const SuiteContext& h100() {
  static const SuiteContext context{{LOCKSTEP_BACKEND_CUDA, "", "", "", 50 << 20, 232448}};
  return context;
}

TEST(Suites, HoldOnlyValidWorkloadsAndFollowTheBuiltInPolicyFile) {
  const Implementation ours(*emulated_kernels());
  Implementation by_file = ours;
  by_file.follow(read_policy(testing::source_dir() / "kernels/policies/h100.json"));
  for (const Suite& suite : suites()) {
    for (const SuiteContext& context :
         {h100(), SuiteContext{{LOCKSTEP_BACKEND_HOST, "", "", "", 0, 232448}}}) {
      const std::vector<Workload> workloads = suite.workloads(context);
      EXPECT_FALSE(workloads.empty());
      for (const Workload& workload : workloads) {
        ParsedWorkload parsed = parse_workload(workload);
        parsed.setup.policy["multiprocessors"] = kH100Multiprocessors;
        const CallLayout layout = outline(parsed);
        const Reply plan = ours.plan(layout.call("auto"));
        ASSERT_EQ(plan.result, LOCKSTEP_OK) << workload.name << ": " << plan.message;
        ASSERT_EQ(plan.chosen, by_file.plan(layout.call("auto")).chosen) << workload.name;
      }
    }
  }
}

TEST(Suites, AnOutlineHasTheFeaturesOfItsWorkload) {
  for (const Workload& workload : random_suite({})) {
    const ParsedWorkload parsed = parse_workload(workload);
    const CallLayout whole(*parsed.operation, parsed.operation->complete(parsed.make_problem(Contents::Data)),
                           {}, {});
    ASSERT_TRUE(features_of(whole.call("auto"))) << workload.name;
    EXPECT_EQ(features_of(outline(parsed).call("auto")), features_of(whole.call("auto"))) << workload.name;
  }
}

TEST(Suites, SizesPassL2ForEveryOperation) {
  std::set<std::string> ops;
  for (const Workload& workload : sizes_suite(h100())) {
    std::int64_t bytes = 0;
    const CallLayout layout = outline(parse_workload(workload));
    for (const TensorType& type : layout.input_types())
      bytes += std::int64_t{size_of(type.dtype)} * type.size();
    if (bytes > h100().device.l2_bytes) ops.insert(workload.op);
  }
  EXPECT_EQ(ops.size(), all_operations().size());
}

TEST(Crossings, AreHomedInOn) {
  LineTimes times;
  const auto measure = [&](std::int64_t k) {
    times[k] = {{"heap", static_cast<double>(k)}, {"sort", 700}, {"slow", 1e6}};
  };
  for (const std::int64_t k : geometric(1, 4096, 4)) measure(k);
  while (const auto next = find_crossings(times).at(0).next) measure(*next);
  ASSERT_EQ(find_crossings(times).size(), 1);
  EXPECT_THAT(find_crossings(times)[0], ::testing::FieldsAre("heap", "sort", 664, 724, std::nullopt));
}

TEST(Crossings, AreNeitherNoiseNorAmongLosers) {
  EXPECT_TRUE(find_crossings({{1, {{"a", 100}, {"sort", 101}}}, {9, {{"a", 101}, {"sort", 100}}}}).empty());
  EXPECT_TRUE(
      find_crossings({{1, {{"a", 5}, {"b", 9}, {"c", 1}}}, {9, {{"a", 9}, {"b", 5}, {"c", 1}}}}).empty());
  EXPECT_EQ(find_crossings({{1, {{"a", 5}, {"b", 9}}}, {9, {{"a", 9}, {"b", 5}}}}).size(), 1);
}

Measurements read(const std::string& text) {
  Measurements measurements;
  measurements.read(std::istringstream(text), "b.csv");
  return measurements;
}

TEST(BenchmarkCsv, ReadsTheSameHoweverItWasSaved) {
  Measurement row = topk_row("cols=9 k=1", "heap", 12.5);
  row.workload.name = "=1+1";
  const std::string clean = csv_text({row});
  for (const std::string& text :
       {clean, clean + clean,
        std::string("\xef\xbb\xbfStatus;Median "
                    "us;Note;Device;Workload;Op;DType;Params;Implementation;Algorithm\r\n;;\r\n"
                    "OK;12,5;x;a card;'=1+1;TOPK;Float32;\"k=1  COLS=9\";Lockstep;Heap\r\n")}) {
    const Measurements measurements = read(text);
    ASSERT_EQ(measurements.rows().size(), 1) << text;
    EXPECT_EQ(measurements.rows()[0].series_key(), row.series_key());
    EXPECT_EQ(measurements.rows()[0].timing.median_us, 12.5);
  }
}

TEST(BenchmarkCsv, BadFilesNameTheLineAndTheCause) {
  const std::string start =
      "workload,op,dtype,params,implementation,algorithm,device,status,median_us\na,topk,int8,k=1,x,y,z,";
  EXPECT_EQ(read(start + "unsupported,n/a").rows().size(), 1);
  const std::vector<std::pair<std::string, std::string>> files{
      {"workload,op\n", "no header row has the column dtype"},
      {start + "fine,1", "b.csv:2: status must be"},
      {start + "ok,", "needs a median_us"},
      {start + "ok,nan", "must be a number"},
      {start + "ok,-1", "must be a number"},
      {start + "ok,\"1,234\"", "use a decimal point"},
      {std::string(2000, ','), "more than 1024 columns"}};
  for (const auto& file : files)
    EXPECT_THAT([&] { read(file.first); }, ::testing::ThrowsMessage<BadInput>(HasSubstr(file.second)));
}

}  // namespace
}  // namespace lockstep::benchmarks
