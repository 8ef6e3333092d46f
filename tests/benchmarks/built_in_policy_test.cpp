// The built-in policy, judged by times that it was not fitted to.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "benchmarks/tuner/shapes.h"
#include "tests/support/files.h"

namespace lockstep::benchmarks {
namespace {

TEST(BuiltInPolicy, LosesLittleOnUnseenShapes) {
  const Measurements unseen({testing::source_dir() / "reports/h100-unseen.csv"});
  // Without the rows of `auto`, the tuner asks today's policy for its choice.
  std::vector<Measurement> rows = unseen.rows();
  std::erase_if(rows, [](const Measurement& row) { return row.is_rule(); });
  const std::vector<TuningData> operations = tuning_data(rows, "lockstep");
  ASSERT_EQ(operations.size(), 9U);

  for (const TuningData& data : operations) {
    double logs = 0;
    for (const TunedShape& shape : data.shapes) {
      ASSERT_TRUE(shape.rule_slowdowns.contains("auto")) << "its choice has no time on " << shape.workload;
      EXPECT_LT(shape.rule_slowdowns.at("auto"), 1.35) << shape.workload;
      logs += std::log(shape.rule_slowdowns.at("auto"));
    }
    EXPECT_LT(std::exp(logs / static_cast<double>(data.shapes.size())), 1.02) << data.op;
  }
}

}  // namespace
}  // namespace lockstep::benchmarks
