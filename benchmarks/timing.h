// Times enqueued work through Google Benchmark.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "harness/backend/backend.h"
#include "harness/model/workload.h"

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

/// The calls in the graph of one sample on the warm clock.
inline constexpr int kWarmCalls = 20;

struct Work {
  std::function<void()> enqueue;  ///< One call.
  bool hold_stream = true;        ///< False for a call that synchronises.
  std::function<void()> before_sample = [] {};
};

/// The time of one call, from up to `max_samples`, and fewer of slow work. One sample before them is not
/// counted, unless it took so long that it is the only one. Nothing if the clock needs a graph, and the work
/// cannot be captured.
std::optional<Timing> time_work(harness::Backend& backend, harness::Clock clock, const Work& work,
                                std::int64_t max_samples = kDefaultSamples);

/// Google Benchmark takes its flags from the environment as it loads, and they are meant for other programs.
/// This keeps them from the workers that start later.
void hide_benchmark_variables();

/// The least that a call can take: the smallest launch, and its bytes at the rate of a plain copy.
struct Floor {
  double launch_us = 0;
  double bytes_per_us = 0;
  std::int64_t cached_bytes = 0;  ///< What the last call may have left in L2, which counts as free.

  [[nodiscard]] double microseconds(std::int64_t bytes) const;
};

Floor measure_floor(harness::Backend& backend, harness::Clock clock);

}  // namespace lockstep::benchmarks
