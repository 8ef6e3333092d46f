// Times enqueued work through Google Benchmark.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "harness/backend/backend.h"

namespace lockstep::benchmarks {

struct Timing {
  std::int64_t samples = 0;
  double median_us = 0;
  double p10_us = 0;
  double p90_us = 0;
};

double median(std::vector<double> values);

/// Percentiles by linear interpolation. There must be at least one sample.
Timing summarize(std::vector<double> microseconds);

inline constexpr std::int64_t kDefaultSamples = 31;

/// Takes up to `max_samples`, and fewer of slow work. One run before them is not counted, unless it took so
/// long that it is the only one.
Timing time_work(harness::Backend& backend, const std::function<void()>& enqueue, bool hold_stream = true,
                 std::int64_t max_samples = kDefaultSamples);

/// The least that a call can take: the smallest launch, and its bytes at the rate of a plain copy.
struct Floor {
  double launch_us = 0;
  double bytes_per_us = 0;

  [[nodiscard]] double microseconds(std::int64_t bytes) const {
    return launch_us + static_cast<double>(bytes) / bytes_per_us;
  }
};

Floor measure_floor(harness::Backend& backend);

}  // namespace lockstep::benchmarks
