#include "properties/fuzz/minimize.h"

#include <algorithm>

#include "harness/support/errors.h"
#include "harness/support/interrupt.h"
#include "harness/support/stopwatch.h"
#include "properties/fuzz/shrink.h"

namespace lockstep::properties {
namespace {

using namespace harness;

constexpr std::int64_t kSmallEnough = 16;
/// Of the usual limit. Every step of shrinking a hang waits this long.
constexpr double kPatienceForHangs = 0.03;

/// Follows the latest case that fails with one of the accepted faults.
struct Search {
  Worker* worker;
  const std::string* declaration;
  std::vector<Fault> accepted;
  Failure best;

  bool attempt(const Case& candidate) {
    try {
      const std::optional<Finding> found = worker->check(candidate, *declaration).finding;
      if (!found || std::ranges::count(accepted, found->fault) == 0) return false;
      best = {candidate, *found};
      return true;
    } catch (const BadInput&) {
      return false;
    }
  }

  void run(double seconds) {
    // Under a rule such as "auto", a smaller case may go to another algorithm.
    if (!best.finding.chosen.empty() && best.finding.chosen != best.finding.algorithm && seconds > 0) {
      Case forced = best.test_case;
      forced.setup.algorithm = best.finding.chosen;
      attempt(forced);
    }
    shrink(best.test_case, [this](const Case& candidate) { return attempt(candidate); }, seconds);
  }
};

}  // namespace

std::vector<Failure> minimize(Worker& worker, const Failure& failure, const std::string& declaration,
                              double seconds) {
  const Fault fault = failure.finding.fault;
  const Stopwatch clock;
  Search same{&worker, &declaration, {fault}, failure};
  Search related{
      &worker, &declaration, {fault, Fault::Crash, Fault::StrayWrite, Fault::WrongResult}, failure};
  try {
    if (fault == Fault::Hang && seconds > 0) {
      Search impatient = same;
      worker.set_patience(kPatienceForHangs);
      impatient.run(seconds);
      worker.set_patience(1);
      same.attempt(impatient.best.test_case);  // It must hang under the real limit too.
      return {same.best};
    }
    const bool is_memory_error =
        fault == Fault::Crash || fault == Fault::DeviceFault || fault == Fault::StrayWrite;
    same.run(is_memory_error ? seconds / 2 : seconds);
    related.best = same.best;
    if (is_memory_error && same.best.test_case.input_elements() > kSmallEnough)
      related.run(seconds - clock.seconds());
  } catch (const Interrupted&) {
    return {same.best};
  }
  if (related.best.finding.fault == fault) return {related.best};
  return {related.best, same.best};
}

}  // namespace lockstep::properties
