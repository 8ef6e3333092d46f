#include "benchmarks/timing.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>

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

Timing time_work(Backend& backend, const std::function<void()>& enqueue, bool hold_stream,
                 std::int64_t max_samples) {
  const double pilot = backend.time(enqueue, hold_stream);
  if (pilot > kSecondsForOneSample) return summarize({pilot * 1e6});
  const auto most = static_cast<double>(max_samples);
  const double affordable = kSecondsForSamples / pilot * most / kDefaultSamples;
  const auto samples = static_cast<int>(std::min(std::max(affordable, kMinSamples), most));

  const auto take_sample = [&](benchmark::State& state) {
    while (state.KeepRunning()) state.SetIterationTime(backend.time(enqueue, hold_stream));
  };
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("call", take_sample)->UseManualTime()->Iterations(1)->Repetitions(samples);
  SampleReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "all");
  if (std::ssize(reporter.microseconds()) != samples)
    throw MachineFailure("Google Benchmark skipped a measurement");
  return summarize(reporter.microseconds());
}

Floor measure_floor(Backend& backend) {
  const std::size_t bytes = std::size_t{backend.info().backend == LOCKSTEP_BACKEND_CUDA ? 1024U : 32U} << 20;
  const DeviceMemory source = backend.allocate(bytes);
  const DeviceMemory target = backend.allocate(bytes);
  backend.fill(source.get(), std::byte{0x5a}, bytes);
  const double launch_us = time_work(backend, [&] { backend.launch_nothing(); }).median_us;
  const double copy_us =
      time_work(backend, [&] { backend.copy(target.get(), source.get(), bytes); }).median_us;
  return {launch_us, 2 * static_cast<double>(bytes) / (copy_us - launch_us)};
}

}  // namespace lockstep::benchmarks
