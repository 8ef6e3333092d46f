#include <algorithm>

#include "benchmarks/measure.h"
#include "benchmarks/suites.h"
#include "harness/cli/common.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace lockstep::cli {
namespace {

using namespace benchmarks;

void print_table_header(bool emulated) {
  fmt::print("{:>9}  {:<34} {:<30} {:>12} {:>10} {:>8}\n", "", "workload", "algorithm",
             emulated ? "emulated us" : "median us", "floor us", "x floor");
}

void print_table_row(const std::string& progress, const Measurement& row) {
  std::string algorithm =
      row.implementation == "lockstep" ? row.algorithm : row.implementation + " " + row.algorithm;
  if (!row.chosen.empty() && row.chosen != row.algorithm) algorithm += fmt::format(" ({})", row.chosen);
  fmt::print("{:>9}  {:<34} {:<30} ", progress, printable(row.workload.name), printable(algorithm));
  if (row.status == RowStatus::Ok) {
    fmt::print("{:>12.1f} {:>10.1f} {:>8.2f}\n", row.timing.median_us, row.floor_us,
               row.timing.median_us / row.floor_us);
  } else {
    fmt::print("{}: {}\n", name_of(row.status), printable(row.message));
  }
}

std::vector<Workload> selected(const std::vector<Workload>& workloads, const CommonOptions& common,
                               const BenchOptions& options) {
  std::vector<Workload> kept;
  for (std::uint64_t number = 0; const Workload& workload : workloads) {
    const bool wanted = (common.op.empty() || workload.op == common.op) &&
                        workload.name.find(options.filter) != std::string::npos;
    if (wanted && options.shard.takes(number++)) kept.push_back(workload);
  }
  return kept;
}

}  // namespace

ExitStatus bench_command(const CommonOptions& common, const BenchOptions& options) {
  const Suite& suite = *std::ranges::find(suites(), options.suite, &Suite::name);
  std::vector<Workload> workloads;
  if (!options.workloads.empty())
    workloads = read_workloads(open_for_reading(options.workloads), options.workloads);
  if (std::error_code ignored; std::filesystem::equivalent(options.workloads, options.out, ignored)) {
    throw BadInput("{}: --out would overwrite the workloads", options.out);
  }

  const auto worker = start_worker(common);
  const bool emulated = worker->device().backend == LOCKSTEP_BACKEND_HOST;
  workloads = selected(options.workloads.empty() ? suite.workloads(emulated) : workloads, common, options);
  const std::string algorithm = common.algorithm.empty() ? suite.default_algorithm : common.algorithm;

  PendingFile out(options.out);
  out.append(csv_header());
  print_backend(*worker);
  print_table_header(emulated);
  std::int64_t rows = 0;
  std::int64_t timed = 0;
  std::int64_t findings = 0;
  std::int64_t unrunnable = 0;
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    measure(*worker, workloads[i], algorithm, options.rounds, [&](const Measurement& row) {
      out.append(csv_row(row, worker->device()));
      print_table_row(fmt::format("{}/{}", i + 1, workloads.size()), row);
      ++rows;
      timed += row.status == RowStatus::Ok ? 1 : 0;
      findings += row.is_finding ? 1 : 0;
      unrunnable += row.status == RowStatus::Error && !row.is_finding ? 1 : 0;
    });
  }

  if (rows == 0) {
    out.discard();
    fmt::print("nothing was measured: no workload matches\n");
    return ExitStatus::Inconclusive;
  }
  out.commit();
  fmt::print("{} rows, {} of them timed, are in {}\n", rows, timed, options.out);
  if (emulated) fmt::print("These times are the emulator's, and say nothing of a GPU.\n");
  if (findings > 0) return ExitStatus::Wrong;
  if (unrunnable > 0) {
    throw BadInput("{}: {} of the rows could not be run; each gives its cause",
                   options.workloads.empty() ? options.suite : options.workloads, unrunnable);
  }
  return timed > 0 ? ExitStatus::Passed : ExitStatus::Inconclusive;
}

}  // namespace lockstep::cli
