#include "benchmarks/sweep/line.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "harness/support/text.h"

namespace lockstep::benchmarks {

Workload make_workload(const std::string& op, const std::string& dtype, const std::string& params) {
  std::string name = fmt::format("{} {} {}", op, dtype, params);
  std::ranges::replace(name, ' ', '_');
  return {name, op, dtype, params};
}

Line Line::through(const Workload& workload) {
  std::istringstream stream(harness::lower_case(workload.params));
  std::vector<std::string> words;
  for (std::string word; stream >> word;) {
    if (!word.starts_with(workload.axis + "=")) words.push_back(word);
  }
  return {workload.op,   workload.dtype,          fmt::format("{}", fmt::join(words, " ")),
          workload.axis, workload.only_algorithm, workload.clock};
}

Workload Line::at(std::int64_t value) const {
  Workload workload =
      make_workload(op, dtype, fmt::format("{}{}{}={}", fixed, fixed.empty() ? "" : " ", axis, value));
  workload.axis = axis;
  workload.only_algorithm = only_algorithm;
  workload.clock = clock;
  return workload;
}

void Line::add_to(std::vector<Workload>& workloads, const Sizes& values, std::int64_t min,
                  std::int64_t max) const {
  for (const std::int64_t value : values) {
    if (value >= min && value <= max) workloads.push_back(at(value));
  }
}

std::string Line::title() const {
  return fmt::format("{} {} {}, along {}{}", op, dtype, fixed, axis,
                     clock == harness::Clock::Warm ? ", warm" : "");
}

std::int64_t position_of(const Workload& workload) {
  return harness::Params(workload.params).count(workload.axis);
}

Sizes geometric(std::int64_t first, std::int64_t last, std::int64_t factor) {
  Sizes sizes;
  for (std::int64_t size = first; size <= last; size *= factor) sizes.push_back(size);
  return sizes;
}

}  // namespace lockstep::benchmarks
