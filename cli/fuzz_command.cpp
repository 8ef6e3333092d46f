#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>
#include <ranges>

#include "cli/common.h"
#include "cli/findings.h"
#include "cli/tally.h"
#include "cli/worker_command.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"
#include "properties/fuzz/fuzzer.h"

namespace lockstep::cli {
namespace {

using namespace properties;
using Outcome = JunitReport::Outcome;

constexpr double kDefaultSeconds = 10;

void report(const CommonOptions& common, const Worker& worker, const Discovery& found, JunitReport& junit) {
  const auto& [test_case, finding] = found.diagnosis.shown;
  print_finding(fmt::format("{}: found after {:.2f} s, shrunk to {} elements", test_case.source,
                            found.after_seconds, test_case.input_elements()),
                found.diagnosis);
  std::string sequel;
  if (found.file.error().empty()) {
    const std::string replay = replay_command(common, worker, {found.file.path()}, found.diagnosis);
    print_item("saved", fmt::format("{}:{}", found.file.path().string(), found.file.line()));
    print_item("replay", replay);
    sequel = "replay: " + replay;
  } else {
    const std::string& text = found.file.text();
    sequel = fmt::format("{}; it would hold:\n{}", found.file.error(), text.substr(0, text.size() - 1));
    print_item("not saved", sequel);
  }
  junit.add(test_case.op, test_case.name, Outcome::Failed, detail_of(finding) + "; " + sequel);
}

void print_groups(const Fuzzer& fuzzer) {
  constexpr std::size_t kMostGroups = 8;
  for (const auto& [name, kind] : fuzzer.failures().kinds()) {
    fmt::print("failures of the kind \"{}\": {}\n", printable(name), kind.count);
    const bool is_one = kind.groups.size() == 1;
    for (const FailureGroup& group : kind.groups | std::views::take(kMostGroups)) {
      const std::string trigger = printable(group.trigger.text());
      if (!is_one)
        fmt::print("  {} like \"{}\"{}{}\n", group.count, printable(group.symptom),
                   trigger.empty() ? "" : ", ", trigger);
      if (is_one && !trigger.empty()) fmt::print("  {}\n", trigger);
    }
    if (kind.groups.size() > kMostGroups)
      fmt::print("  and {} smaller groups\n", kind.groups.size() - kMostGroups);
  }
}

void print_warnings(const CommonOptions& common, const FuzzOptions& options, const Fuzzer& fuzzer) {
  const bool is_python = is_python_file(common.worker.implementations.front());
  for (const auto& [op, target] : fuzzer.targets()) {
    for (const auto& [what, key, value] : target.weaknesses) {
      fmt::print("warning: {}: also wrong on {}; declare {} to see it\n", op, what,
                 is_python ? fmt::format("{}={}", key, value == "true" ? "True" : value)
                           : fmt::format(R"("{}":{})", key, value));
    }
    const std::string missed = target.coverage.shortfall(0.5);
    if (!missed.empty() && !options.max_elements && target.coverage.cases() > 0 &&
        fuzzer.failures().is_empty())
      fmt::print("warning: {}: the run did not reach {}\n", op, missed);
  }
}

void summarize(const Fuzzer& fuzzer, const Worker& worker, Tally& tally) {
  for (const auto& [op, counts] : tally.by_op) {
    if (counts.failed == 0 && !counts.is_inconclusive())
      tally.junit.add(op, "generated cases", Outcome::Passed);
    if (counts.unsupported > 0)
      tally.junit.add(op, "unsupported cases", Outcome::Skipped, counts.describe_unsupported());
    const Fuzzer::Target& target = fuzzer.targets().at(op);
    if (target.coverage.cases() == 0) continue;
    fmt::print("{}: {}\n", op, target.coverage.summary());
    const auto skipped =
        target.space.declaration.skipped_checks(worker.device().backend == LOCKSTEP_BACKEND_CUDA);
    if (!skipped.empty()) fmt::print("  unchecked:  {}\n", fmt::join(skipped, "; "));
  }
  print_groups(fuzzer);
  fmt::print("{:.1f} s, {:.0f} cases a second\n", fuzzer.seconds(),
             static_cast<double>(tally.all.passed + tally.all.failed) / fuzzer.seconds());
}

}  // namespace

FuzzPlan fuzz_plan(const CommonOptions& common, const FuzzOptions& options, const Worker& worker) {
  std::map<std::string, std::string> declarations;
  const ImplementationInfo& implementation = worker.implementations().front();
  for (const auto& [op, algorithms] : implementation.algorithms) {
    if ((common.op.empty() || op == common.op) && !implementation.select(op, common.algorithm).empty())
      declarations[op] = declaration_of(common, worker, op);
  }
  return {.declarations = declarations,
          .algorithm = common.algorithm,
          .seed = options.seed,
          .first = options.shard.index % options.shard.count,
          .step = options.shard.count,
          .cases = options.cases.value_or(UINT64_MAX),
          .seconds = options.seconds.value_or(options.cases ? INFINITY : kDefaultSeconds),
          .max_elements = options.max_elements,
          .huge = options.huge,
          .like = options.like,
          .may_use_threads = common.worker.sanitizer.empty(),
          .seconds_after_first = options.stop_at_first ? 0 : options.after_first,
          .shrink_seconds = options.shrink_seconds,
          .out = options.out};
}

ExitStatus fuzz_command(const CommonOptions& common, const FuzzOptions& options) {
  std::error_code ignored;
  if (std::filesystem::exists(options.out, ignored) && !std::filesystem::is_directory(options.out, ignored)) {
    throw BadInput("{}: --out must be a folder", options.out);
  }
  return run_tallied(common, "lockstep fuzz", {options.like}, [&](Worker& worker, Tally& tally) {
    Stopwatch since_progress;
    const auto count = [&](const Case& test_case, const Verdict& verdict) {
      tally.count(test_case.op, verdict);
      if (!options.progress || since_progress.seconds() < 1) return;
      since_progress = {};
      fmt::print("progress: {}{} cases\n", tally.all.passed + tally.all.failed + tally.all.unsupported,
                 options.cases ? fmt::format(" of {}", *options.cases / options.shard.count) : "");
    };
    const auto show = [&](const Discovery& found) { report(common, worker, found, tally.junit); };
    const auto note_compiling = [](const std::string& op) {
      fmt::print("{} compiles for new shapes, so from here on each shape serves many cases\n", op);
    };
    Fuzzer fuzzer(worker, fuzz_plan(common, options, worker), {count, show, note_compiling});
    print_backend(worker);
    fmt::print("seed: {}\n", options.seed);
    try {
      fuzzer.run();
    } catch (const Interrupted&) {
      summarize(fuzzer, worker, tally);
      throw;
    }
    summarize(fuzzer, worker, tally);
    print_warnings(common, options, fuzzer);
  });
}

}  // namespace lockstep::cli
