#include "benchmarks/timing.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "harness/support/errors.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

constexpr double kMinSamples = 3;
/// For the default number of samples.
constexpr double kSecondsForSamples = 0.02;
constexpr double kSecondsForOneSample = 0.05;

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

/// `sample` returns the seconds of so many `calls`.
Timing take_samples(const std::function<double()>& sample, int calls, std::int64_t max_samples) {
  const double pilot = sample();
  if (pilot > kSecondsForOneSample) return summarize({pilot / calls * 1e6});
  const auto most = static_cast<double>(max_samples);
  const double affordable = kSecondsForSamples / pilot * most / kDefaultSamples;
  const auto samples = static_cast<int>(std::min(std::max(affordable, kMinSamples), most));

  const auto take_sample = [&](benchmark::State& state) {
    while (state.KeepRunning()) state.SetIterationTime(sample() / calls);
  };
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("call", take_sample)->UseManualTime()->Iterations(1)->Repetitions(samples);
  SampleReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "all");
  if (std::ssize(reporter.microseconds()) != samples)
    throw MachineFailure("Google Benchmark skipped a measurement");
  return summarize(reporter.microseconds());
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

std::optional<Timing> time_work(Backend& backend, Clock clock, const Work& work, std::int64_t max_samples) {
  const bool is_warm = clock == Clock::Warm;
  const std::function<void()> many_calls = [&] {
    for (int call = 0; call < kWarmCalls; ++call) work.enqueue();
  };
  const std::function<void()> enqueue = is_warm ? backend.capture(many_calls) : work.enqueue;
  if (!enqueue) return std::nullopt;
  const auto sample = [&] {
    work.before_sample();
    if (!is_warm) backend.empty_cache();
    return backend.time(enqueue, work.hold_stream);
  };
  return take_samples(sample, is_warm ? kWarmCalls : 1, max_samples);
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
  return launch_us + static_cast<double>(std::max<std::int64_t>(bytes - cached_bytes, 0)) / bytes_per_us;
}

Floor measure_floor(Backend& backend, Clock clock) {
  const std::size_t bytes = std::size_t{backend.info().backend == LOCKSTEP_BACKEND_CUDA ? 1024U : 32U} << 20;
  const DeviceMemory source = backend.allocate(bytes);
  const DeviceMemory target = backend.allocate(bytes);
  backend.fill(source.get(), std::byte{0x5a}, bytes);
  const Work launch{[&] { backend.launch_nothing(); }};
  const Work copy{[&] { backend.copy(target.get(), source.get(), bytes); }};
  const auto microseconds = [&](Clock on, const Work& work) {
    return time_work(backend, on, work).value().median_us;
  };

  const double launch_us = microseconds(Clock::Cold, launch);
  const double bytes_per_us = 2 * static_cast<double>(bytes) / (microseconds(Clock::Cold, copy) - launch_us);
  if (clock == Clock::Cold) return {launch_us, bytes_per_us};
  return {microseconds(clock, launch), bytes_per_us, backend.info().l2_bytes};
}

}  // namespace lockstep::benchmarks
