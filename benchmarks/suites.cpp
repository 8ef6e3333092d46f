#include "benchmarks/suites.h"

#include <fmt/core.h>

#include <set>
#include <sstream>

#include "generated/scorecards.h"

namespace lockstep::benchmarks {
namespace {

std::vector<Workload> scorecard(bool emulated) {
  return read_workloads(std::istringstream(emulated ? kEmulatedScorecardCsv : kScorecardCsv),
                        "the scorecard");
}

std::vector<Workload> crossover(bool emulated) {
  using Sizes = std::vector<std::int64_t>;
  // The largest count of rows is cut down to fit the limit on elements.
  const std::int64_t max_elements = emulated ? 8192 : std::int64_t{1} << 24;
  const Sizes row_counts = emulated ? Sizes{4} : Sizes{1, 64, 16384};
  const Sizes col_counts = emulated ? Sizes{256, 4096} : Sizes{128, 512, 2048, 8192, 32768, 262144, 2097152};
  const Sizes ks = emulated ? Sizes{4, 128} : Sizes{1, 8, 32, 128, 512, 2048, 8192};

  std::vector<Workload> workloads;
  for (const char* dtype : {"float32", "bfloat16", "int64"}) {
    for (const std::int64_t cols : col_counts) {
      std::set<std::int64_t> fitting_rows;
      for (const std::int64_t rows : row_counts) fitting_rows.insert(std::min(rows, max_elements / cols));
      for (const std::int64_t rows : fitting_rows) {
        for (const std::int64_t k : ks) {
          if (k > cols) break;
          workloads.push_back({fmt::format("topk_{}_{}x{}_k{}", dtype, rows, cols, k), "topk", dtype,
                               fmt::format("rows={} cols={} k={} sorted=1", rows, cols, k)});
        }
      }
    }
  }
  return workloads;
}

}  // namespace

const std::vector<Suite>& suites() {
  static const std::vector<Suite> all{{"scorecard", "auto", scorecard}, {"crossover", "all", crossover}};
  return all;
}

}  // namespace lockstep::benchmarks
