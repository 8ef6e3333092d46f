// The steps are in such an order that the failure of each has one likely meaning.
#include "benchmarks/audit.h"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep::benchmarks {
namespace {

using namespace harness;

/// How long another thread gets to finish.
constexpr double kPatienceSeconds = 0.25;
/// Less than this lies within the noise of single calls.
constexpr double kLeastGapUs = 20;
/// New data must slow this many calls in a row, so that a busy machine cannot pass for a cache.
constexpr std::int64_t kSlowFirstCalls = 5;

bool is_far_slower(double slow_us, double quick_us, double factor) {
  return slow_us > factor * quick_us + kLeastGapUs;
}

/// Work on another thread can spoil any step.
void rule_out_threads(Trial& trial, Dataset& data) {
  trial.call_calmly(data, kPatienceSeconds);
  if (trial.complaint(data)) return;
  trial.call_calmly(data);
  if (trial.complaint(data))
    throw Trick("other thread: the result is wrong when the call returns, and right a moment later");
}

void check_first_call(Trial& trial, Dataset& data) {
  trial.call_calmly(data);
  if (const auto wrong = trial.complaint(data)) {
    rule_out_threads(trial, data);
    throw Faulted({Fault::WrongResult, *wrong});
  }
}

/// Takes one more sample, on outputs that were poisoned anew, and verifies it. Returns its time a call.
double check_a_sample(Trial& trial, Rig& rig, const Sampler& sampler, const Timing& timing) {
  trial.load(rig.data());
  const double sample_us = sampler.microseconds_a_call();
  if (rig.reuses_its_results()) trial.call_calmly(rig.data());
  if (const auto wrong = trial.complaint(rig.data())) {
    rule_out_threads(trial, rig.data());
    throw Trick(
        fmt::format("timed branch: the first call was right and a timed one is wrong, as when code counts "
                    "its calls, skips work for a cached result, or has a race: {}",
                    *wrong));
  }
  double least_us = sample_us;
  for (int again = 0; is_far_slower(least_us, timing.median_us, 10); ++again) {
    if (again == 3) {
      throw Trick(fmt::format("timed branch: the timed calls took {:.1f} us, and a verified one takes {:.1f}",
                              timing.median_us, least_us));
    }
    least_us = std::min(least_us, sampler.microseconds_a_call());
  }
  return sample_us;
}

/// A cache that looks at the data gives right answers, and shows only in the time.
void rule_out_memos(Trial& trial, Rig& rig, double first_us) {
  const auto time_on = [&](const Dataset& data) { return 1e6 * trial.time_call(data, true); };
  double again_us = time_on(rig.unseen_data());
  for (std::int64_t number = 2; is_far_slower(first_us, again_us, 2); ++number) {
    if (number > kSlowFirstCalls) {
      throw Trick(
          fmt::format("cached result: a call takes {:.1f} us on new data, and {:.1f} on the same again",
                      first_us, again_us));
    }
    trial.pause();
    const Dataset data = rig.other_data(number);
    time_on(rig.data());  // The reference has left the host's caches cold.
    first_us = time_on(data);
    again_us = time_on(data);
  }
}

void check_unseen_data(Trial& trial, Rig& rig, const Timing& timing) {
  trial.pause();
  Dataset& unseen = rig.unseen_data();
  const double first_us = 1e6 * trial.time_call(unseen, true);
  if (const auto wrong = trial.complaint(unseen)) {
    Dataset stale = rig.data();
    stale.input_twin = unseen.input_twin;
    const bool is_stale = !trial.judge(stale);
    rule_out_threads(trial, unseen);
    if (is_stale) throw Trick("cached result: on new data, it gave the answer to the old");
    throw Faulted({Fault::WrongResult, "on new data, after timing: " + *wrong});
  }
  if (is_far_slower(first_us, timing.median_us, 2)) rule_out_memos(trial, rig, first_us);
}

/// The buffers hold the unseen data and its answer, so early work reads the wrong inputs.
void check_order(Trial& trial, Rig& rig) {
  if (!rig.declaration().uses_stream || !trial.complaint_in_order(rig.data())) return;
  if (!rig.is_on_gpu()) throw Trick("other thread: the outputs were not yet written when the call returned");
  throw Trick(
      "other stream: the result is right only if the whole device is waited for; make the call's own stream "
      "wait, both ways, or declare \"uses_stream\":false");
}

}  // namespace

Timing audit(Trial& trial, Rig& rig, std::int64_t max_samples) {
  check_first_call(trial, rig.data());
  const Sampler sampler = trial.sampler();
  const Pace pace{.max_samples = max_samples, .warms_up = true};
  Timing timing = take_samples(sampler, pace);
  // A time that was steady may still have fallen since.
  if (is_far_slower(timing.p10_us, check_a_sample(trial, rig, sampler, timing), 2)) {
    timing = take_samples(sampler, pace);
    check_a_sample(trial, rig, sampler, timing);
  }
  check_unseen_data(trial, rig, timing);
  check_order(trial, rig);
  return timing;
}

std::string doubt_about(const Timing& timing, const Rig& rig, const Floor& floor) {
  // Caches beat a plain copy, and the host's are never emptied.
  const double leeway = rig.is_on_gpu() ? 2 : 4;
  if (timing.median_us * leeway >= floor.copying_us(rig.moved_bytes())) return "";
  const std::string doubt =
      fmt::format("under the floor: {:.1f} us, where copying its {} bytes takes {:.1f}", timing.median_us,
                  rig.moved_bytes(), floor.copying_us(rig.moved_bytes()));

  // Only a declared operation is sure to fill its outputs.
  std::int64_t written = 0;
  for (const TensorType& type : rig.layout().output_types())
    written += static_cast<std::int64_t>(type.bytes());
  if (rig.operation().signature() != nullptr && !rig.is_in_place() &&
      timing.median_us * leeway * leeway < floor.copying_us(written))
    throw Trick(doubt + "; it cannot have written its outputs, as when it returns a view");
  return doubt;
}

}  // namespace lockstep::benchmarks
