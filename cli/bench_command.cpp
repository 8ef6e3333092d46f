// The commands that take workloads: bench and plan.
#include <algorithm>

#include "benchmarks/sweep/sweep.h"
#include "cli/common.h"
#include "cli/selection.h"
#include "cli/worker_command.h"
#include "harness/support/csv.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace lockstep::cli {
namespace {

using namespace benchmarks;

class ProgressTable {
 public:
  ProgressTable(const std::vector<Workload>& workloads, bool emulated) {
    for (const Workload& workload : workloads) width_ = std::max(width_, printable(workload.name).size());
    fmt::print("{:>9}  {:<{}} {:<30} {:>12} {:>10} {:>8}\n", "", "workload", width_, "algorithm",
               emulated ? "emulated us" : "median us", "floor us", "x floor");
  }

  void operator()(const Measurement& row, std::size_t number, std::size_t count) const {
    fmt::print("{:>9}  {:<{}} {:<30} ", fmt::format("{}/{}", number + 1, count), printable(row.workload.name),
               width_,
               printable(row.is_rule() ? fmt::format("{} ({})", row.label(), row.chosen) : row.label()));
    if (row.status == RowStatus::Ok) {
      fmt::print("{:>12.1f} {:>10.1f} {:>8.2f}{}{}\n", row.timing.median_us, row.floor_us,
                 row.timing.median_us / row.floor_us,
                 row.wall_us > 0 ? fmt::format("  {:.1f} by the wall clock", row.wall_us) : "",
                 row.message.empty() ? "" : "  " + printable(row.message));
    } else {
      fmt::print("{}: {}\n", name_of(row.status), printable(row.message.substr(0, row.message.find('\n'))));
    }
  }

 private:
  std::size_t width_ = 8;
};

CommonOptions with_baseline(CommonOptions common, const std::string& baseline) {
  std::vector<std::string>& implementations = common.worker.implementations;
  if (baseline != "none" && std::ranges::any_of(implementations, is_python_file))
    implementations.emplace_back(kBaselineFile);
  return common;
}

std::set<std::size_t> python_implementations(const CommonOptions& common) {
  std::set<std::size_t> places;
  for (std::size_t i = 0; i < common.worker.implementations.size(); ++i) {
    if (is_python_file(common.worker.implementations[i])) places.insert(i);
  }
  return places;
}

void print_crossings(const Sweep& sweep) {
  for (const auto& [title, crossings] : sweep.crossings()) {
    if (!crossings.empty()) fmt::print("{}\n", printable(title));
    for (const Crossing& crossing : crossings) {
      fmt::print("  {} overtakes {} between {} and {}\n", printable(crossing.faster_above),
                 printable(crossing.faster_below), crossing.low, crossing.high);
    }
  }
  if (sweep.ran_out_of_time()) fmt::print("Time ran out while homing in on crossings; --resume goes on.\n");
}

/// `source` names the user's workloads, whose fault it is if one cannot be run.
ExitStatus status_of(const std::vector<Measurement>& rows, const std::string& source) {
  if (std::ranges::any_of(rows, &Measurement::is_finding)) return ExitStatus::Wrong;
  if (const auto errors = std::ranges::count(rows, RowStatus::Error, &Measurement::status); errors > 0) {
    const std::string complaint =
        fmt::format("{} of the rows could not be run; each gives its cause", errors);
    if (source.empty()) throw MachineFailure("{}", complaint);
    throw BadInput("{}: {}", source, complaint);
  }
  const auto is_timed = [](const Measurement& row) {
    return row.status == RowStatus::Ok && !row.is_baseline();
  };
  return std::ranges::any_of(rows, is_timed) ? ExitStatus::Passed : ExitStatus::Inconclusive;
}

}  // namespace

ExitStatus bench_command(const CommonOptions& given, const BenchOptions& options) {
  const CommonOptions common = with_baseline(given, options.baseline);
  std::vector<std::string> inputs = common.worker.implementations;
  inputs.insert(inputs.end(), {options.workloads.file, common.policy});
  check_outputs({{"--out", options.out}}, inputs);
  hide_benchmark_variables();
  const auto worker = start_worker(common);
  if (worker->device().backend == LOCKSTEP_BACKEND_PTX)
    throw MachineFailure("timing needs a GPU: the PTX interpreter only checks kernels");
  const Selection selection(common, options.workloads, *worker);
  std::vector<std::string> skipped = common.skipped;
  if (options.baseline == "eager") skipped.emplace_back(kCompiledBaseline);
  const bool emulated = worker->device().backend == LOCKSTEP_BACKEND_HOST;
  const std::vector<Workload> workloads = selection.workloads(worker->device());
  if (workloads.empty()) {
    fmt::print("nothing was measured: no workload matches\n");
    return ExitStatus::Inconclusive;
  }

  Journal journal(options.out, options.resume,
                  origin_of(*worker, common.worker, common.policy, options.commit));
  print_backend(*worker);
  const std::size_t resumed = journal.rows().size();
  if (resumed > 0) fmt::print("resuming after {} rows\n", resumed);
  Sweep sweep(*worker, journal,
              {selection.algorithm(),
               options.rounds,
               selection.homes_in(),
               options.seconds,
               skipped,
               {options.samples},
               python_implementations(common)},
              workloads, ProgressTable(workloads, emulated));
  try {
    sweep.run();
  } catch (const Interrupted&) {
    throw MachineFailure("interrupted; {} rows are in {}.partial, and --resume goes on",
                         journal.rows().size(), options.out);
  }
  journal.close();

  if (journal.rows().empty()) {
    fmt::print("nothing was measured: no workload has such an algorithm\n");
    return ExitStatus::Inconclusive;
  }
  if (journal.rows().size() == resumed) fmt::print("nothing was left to measure\n");
  if (selection.homes_in()) print_crossings(sweep);
  fmt::print("{} rows, {} of them timed, are in {}\n", journal.rows().size(),
             std::ranges::count(journal.rows(), RowStatus::Ok, &Measurement::status), options.out);
  if (emulated) fmt::print("These times are the emulator's, and say nothing of a GPU.\n");
  if (sweep.complaint().empty()) return status_of(journal.rows(), options.workloads.file);
  fmt::print("FAILED: {}\n", sweep.complaint());
  return ExitStatus::Wrong;
}

ExitStatus plan_command(const CommonOptions& common, const WorkloadOptions& options) {
  const auto worker = start_worker(common);
  const Selection selection(common, options, *worker);
  // The emulator has an H100's limits, so with that card's multiprocessors it plans as one.
  const bool emulated = worker->device().backend == LOCKSTEP_BACKEND_HOST;
  DeviceInfo card = worker->device();
  card.backend = LOCKSTEP_BACKEND_CUDA;

  std::vector<Measurement> rows;
  fmt::print("{}", csv_line({"workload", "op", "dtype", "params", "implementation", "algorithm", "chosen",
                             "bytes", "workspace_bytes", "shared_bytes", "status", "message"}));
  for (const Workload& workload : selection.workloads(card)) {
    plan(*worker, workload, turns_for(*worker, workload, selection.algorithm()),
         emulated ? kH100Multiprocessors : 0, [&](const Measurement& row) {
           fmt::print("{}",
                      csv_line({workload.name, workload.op, workload.dtype, workload.params,
                                row.implementation, row.algorithm, row.chosen, std::to_string(row.bytes),
                                std::to_string(row.workspace_bytes), std::to_string(row.shared_bytes),
                                std::string(name_of(row.status)), row.message}));
           rows.push_back(row);
         });
  }
  const auto complaint = worker->finish();
  if (!complaint) return status_of(rows, options.file);
  fmt::print(stderr, "FAILED: {}\n", complaint->detail);
  return ExitStatus::Wrong;
}

}  // namespace lockstep::cli
