#include "cli/tally.h"

#include <fmt/format.h>

#include "cli/common.h"
#include "cli/inspection.h"
#include "harness/support/files.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace lockstep::cli {
namespace {

using Outcome = JunitReport::Outcome;

/// A few cases may well be all empty or bad.
constexpr std::int64_t kEnoughToExpectWork = 50;

void print_warnings(const CommonOptions& common, const Worker& worker, Tally& tally) {
  if (!common.worker.sanitizer.empty() && !worker.runs_under_sanitizer() &&
      worker.device().backend != LOCKSTEP_BACKEND_PTX) {
    const char* cause = "--sanitize ran no sanitizer, since compute-sanitizer needs the GPU backend";
    fmt::print("warning: {}\n", cause);
    tally.junit.add("lockstep", "sanitizer", Outcome::Skipped, cause);
  }
  for (const auto& [op, counts] : tally.by_op) {
    if (counts.unsupported > counts.passed + counts.failed)
      fmt::print("warning: {}: most cases were skipped: {}\n", op, counts.describe_unsupported());
    if (counts.passed >= kEnoughToExpectWork && counts.passed_with_work == 0)
      fmt::print("warning: {}: every case that passed was empty or bad input\n", op);
  }
}

ExitStatus conclude(const CommonOptions& common, Worker& worker, Tally& tally) {
  Counts& all = tally.all;
  // A failure replaces the worker, and what the old one reached goes with it.
  if (worker.device().backend == LOCKSTEP_BACKEND_PTX && all.failed == 0 && all.passed > 0 &&
      interrupt_requested == 0)
    print_inspection(worker);
  if (const auto complaint = worker.finish()) {
    fmt::print("FAILED: {}\n", complaint->detail);
    tally.junit.add("worker", "its exit", Outcome::Failed, complaint->detail);
    ++all.failed;
  }
  print_warnings(common, worker, tally);
  if (all.unsupported > 0) fmt::print("{} unsupported, and so not checked\n", all.unsupported);

  std::string doubt;
  if (all.is_inconclusive())
    doubt = all.passed == 0 ? "nothing was checked" : "nothing was checked but empty or bad input";
  if (interrupt_requested != 0) doubt = "interrupted, so not every case was checked";
  if (!doubt.empty()) {
    fmt::print("{}\n", doubt);
    tally.junit.add("lockstep", "the run", Outcome::Error, doubt);
  }
  fmt::print("{} passed, {} failed\n", all.passed, all.failed);
  if (all.failed > 0) return ExitStatus::Wrong;
  return doubt.empty() ? ExitStatus::Passed : ExitStatus::Inconclusive;
}

}  // namespace

void Counts::add(const Verdict& verdict) {
  if (verdict.finding) {
    ++failed;
  } else if (verdict.passed()) {
    ++passed;
    if (verdict.has_work) ++passed_with_work;
  } else if (unsupported++ == 0) {
    first_limit = verdict.unsupported;
  }
}

std::string Counts::describe_unsupported() const {
  return fmt::format("{} of {} are unsupported, the first because: {}", unsupported,
                     unsupported + passed + failed, printable(first_limit));
}

ExitStatus run_tallied(const CommonOptions& common, const std::string& suite, std::vector<std::string> inputs,
                       const std::function<void(Worker&, Tally&)>& check) {
  inputs.insert(inputs.end(), {common.policy, common.worker.implementations.front()});
  check_outputs({{"--junit", common.junit}}, inputs);
  Tally tally{JunitReport(common.junit, suite)};
  ExitStatus status{};
  try {
    const auto worker = start_worker(common);
    try {
      check(*worker, tally);
    } catch (const Interrupted&) {
      worker->restart();
    }
    status = conclude(common, *worker, tally);
  } catch (const std::exception& error) {
    tally.junit.abandon(error.what());
    throw;
  }
  tally.junit.write();
  return status;
}

}  // namespace lockstep::cli
