// The commands that read benchmark CSVs: tune, gate and merge.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "benchmarks/gate/render.h"
#include "benchmarks/tuner/code.h"
#include "benchmarks/tuner/doubts.h"
#include "benchmarks/tuner/render.h"
#include "cli/common.h"
#include "harness/declared/definition.h"
#include "harness/model/registry.h"
#include "harness/support/files.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace lockstep::cli {
namespace {

using namespace benchmarks;

/// `wanted` is a name in the rows, or the path of the plugin that has that name. Where none is of ours, the
/// default stands for the only one that there is.
std::string implementation_name(const std::vector<Measurement>& rows, const std::string& wanted) {
  std::set<std::string> names;
  for (const Measurement& row : rows) names.insert(row.implementation);
  names.erase(kBaselineName);
  const auto find = [&](const std::string& name) {
    return std::ranges::find(names, lower_case(name), lower_case);
  };
  auto found = find(wanted);
  if (found == names.end() && wanted != "lockstep" && std::filesystem::is_regular_file(wanted)) {
    CommonOptions plugin;
    plugin.worker.implementations = {wanted};
    found = find(start_worker(plugin)->implementations().front().name);
  }
  if (found != names.end()) return *found;
  if (wanted == "lockstep" && names.size() == 1) return *names.begin();
  throw BadInput("no row is of the implementation \"{}\"; with --impl, name one of: {}", printable(wanted),
                 printable(fmt::format("{}", fmt::join(names, ", "))));
}

/// The latest row of each declared operation says what it is.
void register_signatures(const std::vector<Measurement>& rows) {
  std::map<std::string, const std::string*> descriptions;
  for (const Measurement& row : rows) {
    if (!row.signature.empty()) descriptions[row.workload.op] = &row.signature;
  }
  for (const auto& entry : descriptions)
    within("the signature of " + printable(entry.first), [&] { register_declared({*entry.second}); });
}

/// Fitting cannot be stopped in between, and has nothing to keep.
void exit_on_interrupt() {
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int) {
      constexpr std::string_view kMessage = "lockstep: interrupted\n";
      [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
      _exit(static_cast<int>(ExitStatus::Inconclusive));
    });
  }
  throw_if_interrupted();
}

/// The rows that the options select, which must be of one device and one clock.
std::vector<Measurement> rows_to_tune(std::vector<Measurement> rows, const TuneOptions& options,
                                      const std::string& implementation) {
  std::erase_if(rows, [&](const Measurement& row) {
    return row.implementation != implementation || (!options.op.empty() && row.workload.op != options.op) ||
           (options.clock && row.workload.clock != options.clock);
  });
  if (const std::vector<std::string> devices = devices_of(rows); devices.size() > 1) {
    throw BadInput("a policy is for one device, and the rows are of {}",
                   printable(fmt::format("{}", fmt::join(devices, " and "))));
  }
  if (std::ranges::any_of(
          rows, [&](const Measurement& row) { return row.workload.clock != rows[0].workload.clock; }))
    throw BadInput("times on different clocks cannot be compared; choose one with --clock");
  return rows;
}

/// `like` is any of the measured rows.
std::vector<Workload> next_workloads(const std::vector<TunedRule>& rules, std::size_t count,
                                     const Measurement& like) {
  std::vector<Workload> next;
  for (const TunedRule& tuned : rules) {
    if (find_operation(tuned.data->op).signature() != nullptr)
      fmt::print("--next has no shapes to offer for {}, which is a declared operation\n", tuned.data->op);
    std::ranges::move(doubtful_workloads(tuned, count, lower_case(like.device) == lower_case(kEmulatorName)),
                      std::back_inserter(next));
  }
  for (Workload& workload : next) workload.clock = like.workload.clock;
  return next;
}

}  // namespace

ExitStatus tune_command(const TuneOptions& options) {
  const std::string stem = std::filesystem::path(options.out).replace_extension();
  const std::string cpp_path = options.cpp.empty() ? stem + ".choose.h" : options.cpp;
  const std::string py_path = options.py.empty() ? stem + "_choose.py" : options.py;
  std::vector<std::string> inputs = options.files;
  inputs.push_back(options.implementation);
  check_outputs({{"--out", options.out},
                 {"--cpp", cpp_path},
                 {"--py", py_path},
                 {"--json", options.json},
                 {"--next", options.next}},
                inputs);
  exit_on_interrupt();

  std::vector<Measurement> rows = Measurements(options.files).rows();
  if (rows.empty()) throw BadInput("{}: there are no rows", fmt::join(options.files, ", "));
  PolicyFile policy{implementation_name(rows, options.implementation)};
  register_signatures(rows);
  if (!options.op.empty()) find_operation(options.op);
  rows = rows_to_tune(std::move(rows), options, policy.implementation);

  const std::vector<TuningData> all_data = tuning_data(rows, policy.implementation);
  if (all_data.empty()) {
    fmt::print(
        "nothing was tuned: no workload has a time and was tried with two algorithms; use bench --algorithm "
        "all\n");
    return ExitStatus::Inconclusive;
  }
  policy.device = rows.front().device;
  fmt::print("{} on {}\n", printable(policy.implementation), printable(policy.device));
  std::vector<TunedRule> rules;
  for (const TuningData& data : all_data) {
    rules.push_back(tune(data, options.max_leaves, options.folds));
    policy.rules[data.op] = policy_rules(rules.back());
    fmt::print("\n{}", readable(rules.back()));
  }
  std::vector<Workload> next;
  if (!options.next.empty()) next = next_workloads(rules, options.next_count, rows.front());

  catch_interrupts();  // The files belong together.
  write_whole_file(options.out, format_policy(policy));
  write_whole_file(cpp_path, cpp_header(rules, policy));
  write_whole_file(py_path, python_module(rules, policy));
  if (!options.json.empty()) write_whole_file(options.json, as_json(rules, policy));
  fmt::print("\nThe policy is in {}, and the same rule as C++ in {} and as Python in {}\n", options.out,
             cpp_path, py_path);
  if (options.next.empty()) return ExitStatus::Passed;
  write_whole_file(options.next, csv_text(next));
  fmt::print("{} shapes that are worth measuring next are in {}\n", next.size(), options.next);
  return ExitStatus::Passed;
}

ExitStatus gate_command(const GateOptions& options) {
  check_outputs({{"--markdown", options.markdown == "-" ? "" : options.markdown}, {"--json", options.json}},
                {options.base, options.changed});
  exit_on_interrupt();
  const Measurements base({options.base});
  const Measurements changed({options.changed});
  const Comparison comparison = compare(base.rows(), changed.rows(), options.threshold);
  if (!options.json.empty()) write_whole_file(options.json, as_json(comparison));
  if (options.markdown == "-") {
    fmt::print("{}", as_markdown(comparison));
    return comparison.status;
  }
  fmt::print("{}", as_table(comparison));
  if (!options.markdown.empty()) write_whole_file(options.markdown, as_markdown(comparison));
  return comparison.status;
}

ExitStatus merge_command(const MergeOptions& options) {
  check_outputs({{"--out", options.out}}, options.files);
  exit_on_interrupt();
  const Measurements merged(options.files);
  if (merged.rows().empty()) throw BadInput("{}: there are no rows", fmt::join(options.files, ", "));
  write_whole_file(options.out, csv_text(merged.rows()));
  fmt::print("{} rows are in {}\n", merged.rows().size(), options.out);
  return ExitStatus::Passed;
}

}  // namespace lockstep::cli
