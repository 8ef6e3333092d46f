#include <algorithm>
#include <cmath>
#include <thread>

#include "benchmarks/search/search.h"
#include "benchmarks/sweep/journal.h"
#include "cli/common.h"
#include "cli/findings.h"
#include "cli/selection.h"
#include "cli/worker_command.h"
#include "harness/model/case_file.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"
#include "properties/fuzz/fuzzer.h"

namespace lockstep::cli {
namespace {

using namespace benchmarks;

/// Cases that a configuration does not support are quick, and do not count. This many times its share end
/// that.
constexpr std::uint64_t kMostBatches = 20;
constexpr double kShrinkSeconds = 3;

std::optional<Objection> fuzz(CommonOptions common, const SearchOptions& options, Worker& worker,
                              const std::string& op, const std::string& configuration) {
  common.op = op;
  common.algorithm = configuration;
  FuzzOptions fuzzing;
  fuzzing.cases = options.cases;
  fuzzing.max_elements = options.max_elements;
  fuzzing.shrink_seconds = kShrinkSeconds;
  fuzzing.stop_at_first = true;
  fuzzing.out = options.failures;

  std::uint64_t passed = 0;
  std::optional<Objection> objection;
  const auto count = [&](const Case&, const Verdict& verdict) {
    if (!verdict.finding && !verdict.algorithms_run.empty()) ++passed;
  };
  const auto object = [&](const properties::Discovery& found) {
    const auto& [test_case, finding] = found.diagnosis.shown;
    print_finding(printable(configuration), found.diagnosis);
    if (found.file.error().empty())
      print_item("replay", replay_command(common, worker, {found.file.path()}, found.diagnosis));
    objection = {fmt::format("{}: {}\non the fuzzed case {}", name_of(finding.fault), finding.detail,
                             printable(format_case(test_case), 1000)),
                 found.diagnosis.first_call.value_or(test_case)};
  };
  for (; passed < options.cases && !objection && fuzzing.seed < kMostBatches; ++fuzzing.seed) {
    properties::Fuzzer(worker, fuzz_plan(common, fuzzing, worker), {count, object, [](const std::string&) {}})
        .run();
  }
  if (objection) return objection;
  fmt::print("progress: {} fuzzed cases pass with {}\n", passed, printable(configuration));
  return passed > 0 ? std::nullopt : std::optional(Objection{"it supports no case that the fuzzer made"});
}

/// Rules such as "auto" only choose among the others, and are left out unless they are asked for.
std::vector<std::string> configurations_of(const CommonOptions& common, const SearchOptions& options,
                                           Worker& worker, const Workload& workload) {
  std::vector<std::string> algorithms;
  const bool takes_all = common.algorithm.empty() || common.algorithm == "all";
  plan(worker, workload, turns_for(worker, workload, takes_all ? "all" : common.algorithm), 0,
       [&](const Measurement& row) {
         if (!takes_all || !row.is_rule()) algorithms.push_back(row.algorithm);
       });
  return with_thresholds(algorithms, options.space);
}

/// Only code that compiles as it runs gains from them, and on the host there is no time to save.
std::size_t usual_jobs(const CommonOptions& common, const Worker& worker) {
  const std::size_t jobs = std::min(std::thread::hardware_concurrency() / 2, 8U);
  const bool compiles = worker.device().backend == LOCKSTEP_BACKEND_CUDA &&
                        is_python_file(common.worker.implementations.front());
  return compiles && jobs > 1 ? jobs : 0;
}

/// A workload that no finalist runs makes the search inconclusive.
ExitStatus conclude(const std::vector<Measurement>& rows, const std::vector<Workload>& workloads) {
  std::map<std::string, std::map<std::string, std::vector<double>>> times;
  for (const Measurement& row : rows) {
    if (row.status == RowStatus::Ok) times[row.workload.name][row.algorithm].push_back(row.timing.median_us);
  }
  for (const Workload& workload : workloads) {
    if (!times.contains(workload.name)) {
      const auto error = std::ranges::find_if(rows, [&](const Measurement& row) {
        return row.workload.name == workload.name && row.status == RowStatus::Error;
      });
      fmt::print("{:<30} no right configuration runs it{}\n", printable(workload.name),
                 error == rows.end() ? "" : ": " + printable(error->message));
      continue;
    }
    const auto& [name, best] = *std::ranges::min_element(
        times[workload.name], {}, [](const auto& entry) { return median(entry.second); });
    fmt::print("{:<30} {:>10.1f} us  {}\n", printable(workload.name), median(best), printable(name));
  }
  const auto wrong = std::ranges::find_if(rows, &Measurement::is_finding);
  if (wrong == rows.end())
    return times.size() == workloads.size() ? ExitStatus::Passed : ExitStatus::Inconclusive;
  fmt::print("FAILED: {} configurations were wrong, and are left out. The first is {}: {}\n",
             std::ranges::count_if(rows, &Measurement::is_finding), printable(wrong->algorithm),
             printable(wrong->message.substr(0, wrong->message.find('\n'))));
  return ExitStatus::Wrong;
}

}  // namespace

ExitStatus search_command(const CommonOptions& common, const SearchOptions& options) {
  check_outputs({{"--out", options.out}, {"--log", options.log}},
                {common.worker.implementations.front(), options.workloads.file, common.policy});
  hide_benchmark_variables();
  const auto worker = start_worker(common);
  std::vector<Workload> workloads = Selection(common, options.workloads, *worker).workloads(worker->device());
  std::erase_if(workloads, [&](const Workload& workload) {
    return worker->implementations().front().select(workload.op, common.algorithm).empty();
  });
  if (workloads.empty()) throw MachineFailure("nothing was searched: no workload matches");
  std::map<std::string, std::vector<Workload>> by_op;
  for (const Workload& workload : workloads) by_op[workload.op].push_back(workload);

  const Origin origin = origin_of(*worker, common.worker, common.policy, "");
  Journal results(options.out, false, origin);
  std::optional<Journal> log;
  if (!options.log.empty()) log.emplace(options.log, false, origin);
  print_backend(*worker);
  Compilers compilers(options.jobs.value_or(usual_jobs(common, *worker)), worker_starter(common));
  for (const auto& entry : by_op) {
    const std::string& op = entry.first;
    const std::vector<std::string> configurations =
        configurations_of(common, options, *worker, entry.second[0]);
    if (configurations.empty()) continue;
    fmt::print("{}: {} configurations, {} workloads\n", op, configurations.size(), entry.second.size());
    const std::size_t tries = options.tries.value_or(usual_tries(configurations.size()));
    Search search(*worker, compilers,
                  {.configurations = configurations,
                   .workloads = entry.second,
                   .tries = tries == 0 ? configurations.size() : tries,
                   .rounds = options.rounds,
                   .fuzz = [&](const std::string& name) { return fuzz(common, options, *worker, op, name); },
                   .log =
                       [&](const Measurement& row) {
                         if (log) log->add(row);
                       },
                   .say = [](const std::string& line) { fmt::print("progress: {}\n", line); }});
    for (const Measurement& row : search.run()) results.add(row);
  }
  results.close();
  if (log) log->close();
  const ExitStatus status = conclude(results.rows(), workloads);
  if (std::ranges::count(results.rows(), RowStatus::Ok, &Measurement::status) > 0)
    fmt::print("The finalists' times are in {}, for lockstep tune\n", options.out);
  if (worker->device().backend != LOCKSTEP_BACKEND_CUDA)
    fmt::print("These times are the emulator's, and say nothing of a GPU.\n");
  return status;
}

}  // namespace lockstep::cli
