#include "properties/fuzz/minimize.h"

#include <algorithm>
#include <cmath>

#include "harness/support/errors.h"
#include "harness/support/interrupt.h"
#include "properties/fuzz/shrink.h"

namespace lockstep::properties {
namespace {

using namespace harness;

constexpr std::int64_t kSmallEnough = 16;
/// Of the usual limit. Every step of shrinking a hang waits this long.
constexpr double kPatienceForHangs = 0.03;

struct OutOfTime : std::exception {};

/// Follows the latest case that fails with one of the accepted faults.
struct Search {
  const Attempt* attempt;
  std::vector<Fault> accepted;
  Failure best;

  bool accepts(const Case& candidate) {
    try {
      const std::optional<Finding> found = (*attempt)(candidate);
      if (!found || std::ranges::count(accepted, found->fault) == 0) return false;
      best = {candidate, *found};
      return true;
    } catch (const BadInput&) {
      return false;
    }
  }

  /// Until `reserve` seconds are left. Returns false after Ctrl-C.
  bool run(const Budget& budget, double reserve = 0) {
    const auto still_fails = [&](const Case& candidate) {
      if (budget.seconds_left() <= reserve) throw OutOfTime();
      return accepts(candidate);
    };
    try {
      // Under a rule such as "auto", a smaller case may go to another algorithm.
      if (!best.finding.chosen.empty() && best.finding.chosen != best.finding.algorithm) {
        Case forced = best.test_case;
        forced.setup.algorithm = best.finding.chosen;
        still_fails(forced);
      }
      shrink(best.test_case, still_fails, INFINITY);
      return true;
    } catch (const OutOfTime&) {
      return true;
    } catch (const Interrupted&) {
      return false;
    }
  }
};

}  // namespace

bool is_memory_error(Fault fault) {
  return fault == Fault::Crash || fault == Fault::DeviceFault || fault == Fault::StrayWrite;
}

std::vector<Failure> minimize(Worker& worker, const Failure& failure, const Attempt& attempt,
                              const Budget& budget) {
  const Fault fault = failure.finding.fault;
  std::optional<Impatience> impatience;
  if (fault == Fault::Hang) impatience.emplace(worker, kPatienceForHangs);
  Search same{&attempt, {fault}, failure};
  const bool goes_on =
      same.run(budget, is_memory_error(fault) ? std::max(budget.seconds_left() / 2, 0.0) : 0);
  if (!goes_on || !is_memory_error(fault) || same.best.test_case.input_elements() <= kSmallEnough)
    return {same.best};

  Search related{&attempt, {fault, Fault::Crash, Fault::StrayWrite, Fault::WrongResult}, same.best};
  related.run(budget);
  if (related.best.finding.fault == fault) return {related.best};
  return {related.best, same.best};
}

}  // namespace lockstep::properties
