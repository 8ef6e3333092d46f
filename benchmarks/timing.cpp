#include "benchmarks/timing.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "harness/support/errors.h"
#include "harness/support/stopwatch.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

constexpr double kMinSamples = 3;
/// For the default number of samples.
constexpr double kSecondsForSamples = 0.02;
/// Work that takes longer gets two samples.
constexpr double kSlowSeconds = 0.05;
constexpr int kWarmUpSamples = 10;
constexpr double kWarmUpSeconds = 0.3;
/// How often samples are taken anew while the time is not steady.
constexpr int kRetakes = 3;
/// Beside a sample this long, its one synchronisation is under 1%.
constexpr double kSecondsOfAWallSample = 2e-3;
constexpr double kMostWallCalls = 200;

/// Keeps every repetition's time, which the library's own reporters round or fold away.
class SampleReporter final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration) microseconds_.push_back(run.real_accumulated_time * 1e6);
    }
  }

  [[nodiscard]] const std::vector<double>& microseconds() const { return microseconds_; }

 private:
  std::vector<double> microseconds_;
};

/// In microseconds a call, in the order of taking.
std::vector<double> take_batch(const Sampler& sampler, int samples) {
  const auto take_sample = [&](benchmark::State& state) {
    while (state.KeepRunning()) state.SetIterationTime(sampler.seconds() / sampler.calls);
  };
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("call", take_sample)->UseManualTime()->Iterations(1)->Repetitions(samples);
  SampleReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "all");
  if (std::ssize(reporter.microseconds()) != samples)
    throw MachineFailure("Google Benchmark skipped a measurement");
  return reporter.microseconds();
}

int affordable_samples(double seconds, std::int64_t max_samples) {
  const auto most = static_cast<double>(max_samples);
  const double affordable = kSecondsForSamples / seconds * most / kDefaultSamples;
  return static_cast<int>(std::min(std::max(affordable, kMinSamples), most));
}

bool agree(double a, double b) {
  return std::max(a, b) < 1.25 * std::min(a, b);
}

/// Whether the last third is clearly quicker than the first.
bool is_falling(const std::vector<double>& times) {
  const std::ptrdiff_t third = (std::ssize(times) + 2) / 3;
  return median({times.end() - third, times.end()}) < 0.9 * median({times.begin(), times.begin() + third});
}

Sampler wall_sampler(Backend& backend, const Work& work) {
  const auto seconds_of = [&backend, work](int calls) {
    work.before_sample();
    backend.wait();
    const Stopwatch clock;
    for (int call = 0; call < calls; ++call) work.enqueue();
    backend.wait();
    return clock.seconds();
  };
  const double once = std::min(seconds_of(1), seconds_of(1));
  const auto calls = static_cast<int>(std::clamp(kSecondsOfAWallSample / once, 1.0, kMostWallCalls));
  return {[=] { return seconds_of(calls); }, calls};
}

}  // namespace

Timing summarize(std::vector<double> microseconds) {
  std::ranges::sort(microseconds);
  const auto percentile = [&](double share) {
    const double position = share * static_cast<double>(microseconds.size() - 1);
    const auto below = static_cast<std::size_t>(position);
    const std::size_t above = std::min(below + 1, microseconds.size() - 1);
    return std::lerp(microseconds[below], microseconds[above], position - std::floor(position));
  };
  return {std::ssize(microseconds), percentile(0.5), percentile(0.1), percentile(0.9)};
}

double median(std::vector<double> values) {
  return summarize(std::move(values)).median_us;
}

std::optional<Sampler> sampler_for(Backend& backend, Clock clock, const Work& work) {
  if (clock == Clock::Wall) return wall_sampler(backend, work);
  const bool is_warm = clock == Clock::Warm;
  const std::function<void()> many_calls = [work] {
    for (int call = 0; call < kWarmCalls; ++call) work.enqueue();
  };
  const std::function<void()> enqueue = is_warm ? backend.capture(many_calls) : work.enqueue;
  if (!enqueue) return std::nullopt;
  const auto sample = [=, &backend] {
    work.before_sample();
    if (!is_warm) backend.empty_cache();
    return backend.time(enqueue, work.hold_stream);
  };
  return Sampler{sample, is_warm ? kWarmCalls : 1};
}

Timing take_samples(const Sampler& sampler, const Pace& pace) {
  const Stopwatch clock;
  double before = pace.first_seconds;
  double pilot = sampler.seconds();
  for (int taken = 1; pace.warms_up && taken < kWarmUpSamples && clock.seconds() < kWarmUpSeconds; ++taken)
    before = std::exchange(pilot, sampler.seconds());
  for (int retake = 0; retake < kRetakes && pilot > kSlowSeconds && !agree(before, pilot); ++retake)
    before = std::exchange(pilot, sampler.seconds());

  const double to_microseconds = 1e6 / sampler.calls;
  if (pilot > kSlowSeconds) {
    if (pace.max_samples == 1) return summarize({pilot * to_microseconds});
    return summarize({before * to_microseconds, pilot * to_microseconds});
  }
  for (int retake = 0;; ++retake) {
    const std::vector<double> times = take_batch(sampler, affordable_samples(pilot, pace.max_samples));
    pilot = median(times) / to_microseconds;
    const bool has_too_few = affordable_samples(pilot, pace.max_samples) >= 2 * std::ssize(times);
    if (retake == kRetakes || (!has_too_few && !is_falling(times))) return summarize(times);
  }
}

void hide_benchmark_variables() {
  // Not the whole prefix, since the tested code may have variables of its own.
  for (const char* flag :
       {"COLOR", "CONTEXT", "COUNTERS_TABULAR", "DISPLAY_AGGREGATES_ONLY", "DRY_RUN",
        "ENABLE_RANDOM_INTERLEAVING", "FILTER", "FORMAT", "LIST_TESTS", "MIN_TIME", "MIN_WARMUP_TIME", "OUT",
        "OUT_FORMAT", "PERF_COUNTERS", "REPETITIONS", "REPORT_AGGREGATES_ONLY", "TIME_UNIT"})
    unsetenv(fmt::format("BENCHMARK_{}", flag).c_str());
}

double Floor::microseconds(std::int64_t bytes) const {
  return launch_us + copying_us(bytes);
}

double Floor::copying_us(std::int64_t bytes) const {
  return static_cast<double>(std::max<std::int64_t>(bytes - cached_bytes, 0)) / bytes_per_us;
}

Floor measure_floor(Backend& backend, Clock clock) {
  const std::size_t bytes = std::size_t{backend.info().backend == LOCKSTEP_BACKEND_CUDA ? 1024U : 32U} << 20;
  const DeviceMemory source = backend.allocate(bytes);
  const DeviceMemory target = backend.allocate(bytes);
  backend.fill(source.get(), std::byte{0x5a}, bytes);
  const Work launch{[&] { backend.launch_nothing(); }};
  const Work copy{[&] { backend.copy(target.get(), source.get(), bytes); }};
  const auto microseconds = [&](Clock on, const Work& work) {
    return take_samples(sampler_for(backend, on, work).value()).median_us;
  };

  const double launch_us = microseconds(Clock::Cold, launch);
  const double bytes_per_us = 2 * static_cast<double>(bytes) / (microseconds(Clock::Cold, copy) - launch_us);
  if (clock == Clock::Cold) return {launch_us, bytes_per_us};
  return {microseconds(clock, launch), bytes_per_us, backend.info().l2_bytes};
}

}  // namespace lockstep::benchmarks
