#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>

#include "cli/common.h"
#include "cli/findings.h"
#include "cli/tally.h"
#include "harness/support/interrupt.h"
#include "properties/fuzz/fuzzer.h"

namespace lockstep::cli {
namespace {

using namespace properties;
using Outcome = JunitReport::Outcome;

constexpr double kDefaultSeconds = 10;

FuzzPlan make_plan(const CommonOptions& common, const FuzzOptions& options, const Worker& worker) {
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
          .like = options.like,
          .may_use_threads = common.worker.sanitizer.empty(),
          .stop_at_first = options.stop_at_first,
          .shrink_seconds = options.shrink_seconds,
          .out = options.out};
}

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

void summarize(const Fuzzer& fuzzer, const Worker& worker, Tally& tally) {
  for (const auto& [op, counts] : tally.by_op) {
    if (counts.failed == 0 && !counts.is_inconclusive())
      tally.junit.add(op, "generated cases", Outcome::Passed);
    if (counts.unsupported > 0)
      tally.junit.add(op, "unsupported cases", Outcome::Skipped, counts.describe_unsupported());
    const Fuzzer::Target& target = fuzzer.targets().at(op);
    if (target.coverage.cases() == 0) continue;
    fmt::print("{}: {}\n", op, target.coverage.summary());
    const auto skipped = target.declared.skipped_checks(worker.device().backend == LOCKSTEP_BACKEND_CUDA);
    if (!skipped.empty()) fmt::print("  unchecked:  {}\n", fmt::join(skipped, "; "));
  }
  for (const auto& [kind, count] : fuzzer.failures_by_kind())
    fmt::print("failures of the kind \"{}\": {}\n", printable(kind), count);
  fmt::print("{:.1f} s, {:.0f} cases a second\n", fuzzer.seconds(),
             static_cast<double>(tally.all.passed + tally.all.failed) / fuzzer.seconds());
}

}  // namespace

ExitStatus fuzz_command(const CommonOptions& common, const FuzzOptions& options) {
  std::error_code ignored;
  if (std::filesystem::exists(options.out, ignored) && !std::filesystem::is_directory(options.out, ignored)) {
    throw BadInput("{}: --out must be a folder", options.out);
  }
  return run_tallied(common, "lockstep fuzz", {options.like}, [&](Worker& worker, Tally& tally) {
    const auto count = [&](const Case& test_case, const Verdict& verdict) {
      tally.count(test_case.op, verdict);
    };
    const auto show = [&](const Discovery& found) { report(common, worker, found, tally.junit); };
    const auto note_compiling = [](const std::string& op) {
      fmt::print("{} compiles for new shapes, so from here on each shape serves many cases\n", op);
    };
    Fuzzer fuzzer(worker, make_plan(common, options, worker), {count, show, note_compiling});
    print_backend(worker);
    fmt::print("seed: {}\n", options.seed);
    try {
      fuzzer.run();
    } catch (const Interrupted&) {
      summarize(fuzzer, worker, tally);
      throw;
    }
    summarize(fuzzer, worker, tally);
  });
}

}  // namespace lockstep::cli
