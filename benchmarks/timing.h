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

/// Takes one sample on a clock.
struct Sampler {
  std::function<double()> seconds;  ///< Of all its calls.
  int calls = 1;

  [[nodiscard]] double microseconds_a_call() const { return seconds() / calls * 1e6; }
};

/// Nothing if the clock needs a graph, and the work cannot be captured.
std::optional<Sampler> sampler_for(harness::Backend& backend, harness::Clock clock, const Work& work);

struct Pace {
  std::int64_t max_samples = kDefaultSamples;
  /// For code that may be slow for its first few calls, and not for the first alone.
  bool warms_up = false;
  /// Of a sample that was taken already, or 0. It spares slow work one more, if the next agrees with it.
  double first_seconds = 0;
};

/// The time of one call, once it has stopped falling. Slow work gets fewer samples, but at least two.
Timing take_samples(const Sampler& sampler, const Pace& pace = {});

/// Google Benchmark takes its flags from the environment as it loads, and they are meant for other programs.
/// This keeps them from the workers that start later.
void hide_benchmark_variables();

/// The least that a call can take: the smallest launch, and its bytes at the rate of a plain copy.
struct Floor {
  double launch_us = 0;
  double bytes_per_us = 0;
  std::int64_t cached_bytes = 0;  ///< What the last call may have left in L2, which counts as free.

  [[nodiscard]] double microseconds(std::int64_t bytes) const;
  /// Without the launch.
  [[nodiscard]] double copying_us(std::int64_t bytes) const;
};

Floor measure_floor(harness::Backend& backend, harness::Clock clock);

}  // namespace lockstep::benchmarks
