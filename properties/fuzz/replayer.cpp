#include "properties/fuzz/replayer.h"

namespace lockstep::properties {
namespace {

using namespace harness;

constexpr int kRunsInOneProcess = 8;
constexpr double kSecondsInOneProcess = 1;
// More new processes, for a case that ends its own and for one that passes when it is repeated.
constexpr int kProcessesIfFatal = 2;
constexpr int kProcessesIfInDoubt = 4;

constexpr std::int64_t kMostRuns = 2000;
constexpr std::int64_t kEnoughRecurrences = 20;
constexpr double kSecondsToCount = 10;

}  // namespace

std::optional<Finding> Replayer::run(const Case& test_case, std::int64_t times) const {
  for (; times > 0; --times) {
    std::optional<Finding> found = worker_->check(test_case, declaration_).finding;
    if (found && (found->fault == original_ || is_memory_error(found->fault) || is_memory_error(original_) ||
                  original_ == Fault::NotConcurrent))
      return found;
  }
  return std::nullopt;
}

std::optional<Finding> Replayer::afresh(const Jobs& earlier, const Case& test_case) const {
  worker_->restart();
  for (const Worker::Job& job : earlier) {
    worker_->check_job(job, {});
    if (!worker_->is_running()) return std::nullopt;
  }
  return run(test_case);
}

Replayer::Recurrence Replayer::recurrence(const Jobs& earlier, Failure& failure) const {
  const std::optional<Finding> found = afresh(earlier, failure.test_case);
  if (!found) return Recurrence::Unreliable;

  // Each run of a hang costs its whole time limit.
  bool repeats = found->fault == Fault::Hang;
  const bool is_fatal = !worker_->is_running();
  if (!is_fatal && earlier.empty()) {
    const Budget budget(*worker_, kSecondsInOneProcess);
    repeats = true;
    for (int i = 0; i < kRunsInOneProcess && repeats && !budget.is_spent(); ++i)
      repeats = run(failure.test_case).has_value();
  }
  for (int i = 0; !repeats && i < (is_fatal ? kProcessesIfFatal : kProcessesIfInDoubt); ++i) {
    if (!afresh(earlier, failure.test_case)) return Recurrence::Unreliable;
  }
  failure.finding = *found;
  return repeats || is_fatal ? Recurrence::Always : Recurrence::InANewProcess;
}

Frequency Replayer::frequency(Failure& failure) const {
  worker_->restart();
  Frequency count;
  for (const Budget budget(*worker_, kSecondsToCount);
       count.runs < kMostRuns && count.failures < kEnoughRecurrences && !budget.is_spent(); ++count.runs) {
    if (const std::optional<Finding> found = run(failure.test_case)) {
      failure.finding = *found;
      ++count.failures;
    }
  }
  return count;
}

}  // namespace lockstep::properties
