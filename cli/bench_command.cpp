// The commands that take workloads: bench and plan.
#include <algorithm>

#include "benchmarks/sweep/line.h"
#include "benchmarks/sweep/suites.h"
#include "benchmarks/sweep/sweep.h"
#include "cli/common.h"
#include "harness/model/registry.h"
#include "harness/support/csv.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"
#include "harness/support/version.h"

namespace lockstep::cli {
namespace {

using namespace benchmarks;

/// A file with one workload, for the user to fill in.
std::string example_workloads(const Operation& operation) {
  std::string words;
  for (const AttributeSpec& spec : operation.attributes()) {
    if (!spec.default_value && spec.kind != AttributeKind::DType)
      words += fmt::format("{}{}=...", words.empty() ? "" : " ", spec.name);
  }
  return fmt::format("  name,op,dtype,params\n  first,{},float32,{}", operation.name(), words);
}

/// The suites have no shapes for declared operations. That is an error if there are no others to measure.
void check_suites_apply(const std::string& wanted_op, const Worker& worker) {
  std::vector<const Operation*> tested;
  for (const Operation* operation : all_operations()) {
    const auto has_it = [&](const ImplementationInfo& info) {
      return info.algorithms.contains(operation->name());
    };
    if ((wanted_op.empty() || operation->name() == wanted_op) &&
        std::ranges::any_of(worker.implementations(), has_it))
      tested.push_back(operation);
  }
  const auto is_declared = [](const Operation* operation) { return operation->signature() != nullptr; };
  for (const Operation* operation : tested) {
    if (!is_declared(operation)) continue;
    const std::string complaint =
        fmt::format("no suite has shapes for {}; list yours in a CSV for --workloads:\n{}", operation->name(),
                    example_workloads(*operation));
    if (std::ranges::all_of(tested, is_declared)) throw BadInput("{}", complaint);
    fmt::print(stderr, "lockstep: warning: {}\n", complaint);
  }
}

/// What the options select, from the user's file or from a suite.
class Selection {
 public:
  /// Reads the user's file, which may name operations that are known only once the worker has started.
  Selection(const CommonOptions& common, const WorkloadOptions& options, const Worker& worker)
      : common_(&common),
        options_(&options),
        suite_(&*std::ranges::find(suites(), options.suite, &Suite::name)) {
    if (is_users()) {
      listed_ = read_workloads(open_for_reading(options.file), options.file, options.clock);
    } else {
      check_suites_apply(common.op, worker);
    }
  }

  [[nodiscard]] bool is_users() const { return !options_->file.empty(); }
  [[nodiscard]] bool homes_in() const { return is_users() || suite_->homes_in; }
  [[nodiscard]] std::string algorithm() const {
    return common_->algorithm.empty() ? suite_->default_algorithm : common_->algorithm;
  }

  [[nodiscard]] std::vector<Workload> workloads(const DeviceInfo& device) const {
    std::vector<Workload> kept;
    std::map<std::string, std::uint64_t> numbers;
    for (Workload workload : is_users() ? listed_ : suite_->workloads({device, options_->seed})) {
      if (!is_users()) workload.clock = options_->clock;
      if ((!common_->op.empty() && workload.op != common_->op) ||
          workload.name.find(options_->filter) == std::string::npos)
        continue;
      // Homing in needs the whole of a line.
      const std::string unit =
          homes_in() && !workload.axis.empty() ? Line::through(workload).title() : workload.name;
      if (options_->shard.takes(numbers.try_emplace(unit, numbers.size()).first->second))
        kept.push_back(workload);
    }
    return kept;
  }

 private:
  const CommonOptions* common_;
  const WorkloadOptions* options_;
  const Suite* suite_;
  std::vector<Workload> listed_;
};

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
      fmt::print("{:>12.1f} {:>10.1f} {:>8.2f}\n", row.timing.median_us, row.floor_us,
                 row.timing.median_us / row.floor_us);
    } else {
      fmt::print("{}: {}\n", name_of(row.status), printable(row.message.substr(0, row.message.find('\n'))));
    }
  }

 private:
  std::size_t width_ = 8;
};

Origin origin_of(const CommonOptions& common, const BenchOptions& options, const Worker& worker) {
  Origin origin{worker.device().name, options.commit.empty() ? commit() : options.commit, {}};
  for (std::size_t i = 0; const ImplementationInfo& implementation : worker.implementations())
    origin.builds[implementation.name] = build_digest(common.worker.implementations[i++], common.policy);
  return origin;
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
  return std::ranges::count(rows, RowStatus::Ok, &Measurement::status) > 0 ? ExitStatus::Passed
                                                                           : ExitStatus::Inconclusive;
}

}  // namespace

ExitStatus bench_command(const CommonOptions& common, const BenchOptions& options) {
  std::vector<std::string> inputs = common.worker.implementations;
  inputs.insert(inputs.end(), {options.workloads.file, common.policy});
  check_outputs({{"--out", options.out}}, inputs);
  hide_benchmark_variables();
  const auto worker = start_worker(common);
  const Selection selection(common, options.workloads, *worker);
  const bool emulated = worker->device().backend == LOCKSTEP_BACKEND_HOST;
  const std::vector<Workload> workloads = selection.workloads(worker->device());
  if (workloads.empty()) {
    fmt::print("nothing was measured: no workload matches\n");
    return ExitStatus::Inconclusive;
  }

  Journal journal(options.out, options.resume, origin_of(common, options, *worker));
  print_backend(*worker);
  const std::size_t resumed = journal.rows().size();
  if (resumed > 0) fmt::print("resuming after {} rows\n", resumed);
  Sweep sweep(*worker, journal,
              {selection.algorithm(), options.rounds, selection.homes_in(), options.seconds, common.skipped,
               options.samples},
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
