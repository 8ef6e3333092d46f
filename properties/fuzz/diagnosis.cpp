#include "properties/fuzz/diagnosis.h"

#include <algorithm>

#include "harness/model/case_file.h"
#include "properties/fuzz/advice.h"

namespace lockstep::properties {
namespace {

using namespace harness;
using Recurrence = Replayer::Recurrence;

/// A candidate for a rare failure runs until this many are to be expected.
constexpr std::int64_t kExpectedOfACandidate = 3;
constexpr std::size_t kMostEarlierCasesToShrink = 4;

class Inquiry {
 public:
  Inquiry(Worker& worker, const Failure& failure, const DiagnosisOptions& options)
      : worker_(&worker),
        options_(&options),
        replayer_(worker, options.declaration, failure.finding.fault),
        as_found_(failure),
        narrowed_(failure),
        history_(worker.history().begin(), worker.history().end()) {
    if (!history_.empty()) history_.pop_back();
    narrowed_.test_case.setup.algorithm = failure.finding.algorithm;
    result_.shown = narrowed_;
  }

  Diagnosis run() {
    try {
      // A hang in a new process is a replay already, and another would cost its time limit again.
      const bool is_known = is_hang() && history_.empty() && !options_->shrink_seconds;
      if (options_->replay && !is_known && !fails_alone() && !fails_after_history()) count_failures();
      if (result_.stands_alone())
        result_.advice =
            advise(*worker_, result_.shown.test_case, result_.shown.finding, options_->declaration);
      state_the_failing_call();
    } catch (const std::exception& error) {
      worker_->restart();
      result_.cut_short = error.what();
    }
    return result_;
  }

 private:
  [[nodiscard]] bool is_hang() const { return as_found_.finding.fault == Fault::Hang; }
  [[nodiscard]] Budget new_budget() const { return {*worker_, options_->shrink_seconds.value_or(0)}; }

  void show(const std::vector<Failure>& forms) {
    result_.shown = forms.front();
    result_.original_symptom.reset();
    if (forms.size() > 1) result_.original_symptom = forms.back().test_case;
  }

  /// For a failure that needs more than one quick run. That would take too long for a hang.
  void shrink_slowly(const Budget& budget) {
    if (!is_hang()) show(minimize(*worker_, result_.shown, attempt_, budget));
  }

  bool fails_alone() {
    // Most failures need no new process, so shrinking comes first.
    const auto once = [this](const Case& candidate) {
      const std::optional<Finding> found = replayer_.run(candidate);
      return found && options_->is_alike && !options_->is_alike(candidate, *found) ? std::nullopt : found;
    };
    show(minimize(*worker_, narrowed_, once, new_budget()));
    Recurrence recurrence = replayer_.recurrence({}, result_.shown);
    if (recurrence == Recurrence::Always) return true;
    if (recurrence == Recurrence::Unreliable &&
        format_case(result_.shown.test_case) != format_case(narrowed_.test_case)) {
      show({narrowed_});
      recurrence = replayer_.recurrence({}, result_.shown);
    }
    if (recurrence == Recurrence::Unreliable) return false;
    shrink_slowly(new_budget());
    return true;
  }

  /// The case's other algorithms are part of that history.
  bool fails_after_history() {
    Failure failure = as_found_;
    if (replayer_.recurrence(history_, failure) == Recurrence::Unreliable) return false;
    earlier_ = history_;
    note_earlier();
    show({attempt_(narrowed_.test_case) ? Failure{narrowed_.test_case, failure.finding} : failure});

    const Budget budget = new_budget();
    drop_needless_history(budget);
    shrink_slowly(budget);
    for (std::size_t i = 0; i < earlier_.size() && earlier_.size() <= kMostEarlierCasesToShrink && !is_hang();
         ++i)
      shrink_earlier(i, budget);
    return true;
  }

  void drop_needless_history(const Budget& budget) {
    for (std::ptrdiff_t length = std::ssize(earlier_); length > 0;
         length = length == 1 ? 0 : (length + 1) / 2) {
      for (std::ptrdiff_t begin = 0; begin < std::ssize(earlier_) && !budget.is_spent();) {
        Jobs fewer = earlier_;
        fewer.erase(fewer.begin() + begin, fewer.begin() + std::min(begin + length, std::ssize(fewer)));
        if (!keep_earlier(fewer)) begin += length;
      }
    }
    note_earlier();
  }

  void shrink_earlier(std::size_t place, const Budget& budget) {
    const auto in_its_place = [&](const Case& candidate) -> std::optional<Finding> {
      Jobs changed = earlier_;
      changed[place].line = format_case(candidate);
      return keep_earlier(changed) ? std::optional(Finding{}) : std::nullopt;
    };
    minimize(*worker_, {result_.earlier[place], {}}, in_its_place, budget);
    note_earlier();
  }

  /// If the case fails after these too.
  bool keep_earlier(const Jobs& jobs) {
    const std::optional<Finding> found = replayer_.afresh(jobs, result_.shown.test_case);
    if (!found || found->fault != result_.shown.finding.fault) return false;
    earlier_ = jobs;
    result_.shown.finding = *found;
    return true;
  }

  void note_earlier() {
    result_.earlier.clear();
    for (const Worker::Job& job : earlier_) result_.earlier.push_back(parse_case(job.line));
  }

  void count_failures() {
    Failure whole = narrowed_;
    const Frequency frequency = replayer_.frequency(whole);
    show({whole});
    result_.frequency = frequency;
    attempt_ = [this, frequency](const Case& candidate) {
      return replayer_.run(candidate, frequency.failures > 0 ? frequency.runs_for(kExpectedOfACandidate) : 0);
    };
    if (frequency.failures == 0 || options_->shrink_seconds.value_or(0) == 0) return;
    shrink_slowly(new_budget());
    result_.frequency = replayer_.frequency(result_.shown);
    if (result_.frequency->failures > 0) return;
    show({whole});
    result_.frequency = frequency;
  }

  void state_the_failing_call() {
    Failure& shown = result_.shown;
    const Case checked = shown.test_case;
    shown.test_case =
        worker_->case_of_call(checked, options_->declaration, shown.finding.call, options_->stem);
    if (shown.finding.call == 0) return;
    result_.first_call = checked;
    if (!options_->shrink_seconds) return;
    // Usually it is the data that is to blame, and then no call need come before.
    const std::optional<Finding> found = attempt_(shown.test_case);
    if (!found || (found->call > 0 && !result_.frequency)) return;
    if (found->call == 0) shown.finding = *found;
    shown.finding.call = 0;
    result_.first_call.reset();
  }

  Worker* worker_;
  const DiagnosisOptions* options_;
  Replayer replayer_;
  Failure as_found_;
  Failure narrowed_;  ///< To the algorithm that failed.
  Jobs history_;
  Jobs earlier_;  ///< The part of it that is needed.
  /// What it takes, as far as is known, to make a case fail.
  Attempt attempt_ = [this](const Case& candidate) { return replayer_.afresh(earlier_, candidate); };
  Diagnosis result_;
};

}  // namespace

Diagnosis diagnose(Worker& worker, const Failure& failure, const DiagnosisOptions& options) {
  return Inquiry(worker, failure, options).run();
}

}  // namespace lockstep::properties
