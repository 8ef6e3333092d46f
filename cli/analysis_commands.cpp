// The commands that read benchmark CSVs: tune, gate and merge.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "benchmarks/gate/render.h"
#include "benchmarks/tuner/doubts.h"
#include "benchmarks/tuner/render.h"
#include "cli/common.h"
#include "harness/model/registry.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace lockstep::cli {
namespace {

using namespace benchmarks;

/// `wanted` is a name in the rows, or the path of the plugin that has that name.
std::string implementation_name(const std::vector<Measurement>& rows, const std::string& wanted) {
  std::set<std::string> names;
  for (const Measurement& row : rows) names.insert(row.implementation);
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
  throw BadInput("no row is of the implementation \"{}\"; with --impl, name one of: {}", printable(wanted),
                 printable(fmt::format("{}", fmt::join(names, ", "))));
}

/// `outputs` are paths by their option, and empty where none is wanted.
void check_outputs(const std::vector<std::pair<std::string, std::string>>& outputs,
                   const std::vector<std::string>& inputs) {
  std::map<std::filesystem::path, std::string> options;
  for (const auto& [option, path] : outputs) {
    if (path.empty()) continue;
    check_not_an_input(path, inputs);
    const auto [other, is_new] =
        options.emplace(std::filesystem::weakly_canonical(std::filesystem::absolute(path)), option);
    if (!is_new) throw BadInput("{} and {} name the same file", other->second, option);
  }
}

void write_doubts(const std::vector<TunedRule>& rules, const TuneOptions& options,
                  const std::string& device) {
  std::vector<Workload> next;
  for (const TunedRule& tuned : rules) {
    std::ranges::move(
        doubtful_workloads(tuned, options.next_count, lower_case(device) == lower_case(kEmulatorName)),
        std::back_inserter(next));
  }
  write_whole_file(options.next, csv_text(next));
  fmt::print("{} shapes that are worth measuring next are in {}\n", next.size(), options.next);
}

}  // namespace

ExitStatus tune_command(const TuneOptions& options) {
  const std::string cpp_path =
      options.cpp.empty() ? std::filesystem::path(options.out).replace_extension(".choose.h").string()
                          : options.cpp;
  check_outputs({{"--out", options.out}, {"--cpp", cpp_path}, {"--next", options.next}}, options.files);
  if (!options.op.empty()) find_operation(options.op);

  std::vector<Measurement> rows = Measurements(options.files).rows();
  if (rows.empty()) throw BadInput("{}: there are no rows", fmt::join(options.files, ", "));
  PolicyFile policy{implementation_name(rows, options.implementation)};
  std::erase_if(rows, [&](const Measurement& row) {
    return row.implementation != policy.implementation ||
           (!options.op.empty() && row.workload.op != options.op);
  });
  const std::vector<std::string> devices = devices_of(rows);
  if (devices.size() > 1) {
    throw BadInput("a policy is for one device, and the rows are of {}",
                   printable(fmt::format("{}", fmt::join(devices, " and "))));
  }

  const std::vector<TuningData> all_data = tuning_data(rows, policy.implementation);
  if (all_data.empty()) {
    fmt::print(
        "nothing was tuned: no workload has a time and was tried with two algorithms; use bench --algorithm "
        "all\n");
    return ExitStatus::Inconclusive;
  }
  policy.device = devices.front();
  fmt::print("{} on {}\n", printable(policy.implementation), printable(policy.device));
  std::vector<TunedRule> rules;
  for (const TuningData& data : all_data) {
    rules.push_back(tune(data, options.max_leaves, options.folds));
    policy.rules[data.op] = policy_rules(rules.back());
    fmt::print("\n{}", readable(rules.back()));
  }
  write_whole_file(options.out, format_policy(policy));
  write_whole_file(cpp_path, cpp_header(rules, policy));
  fmt::print("\nThe policy is in {}, and the same rule as C++ in {}\n", options.out, cpp_path);
  if (!options.next.empty()) write_doubts(rules, options, policy.device);
  return ExitStatus::Passed;
}

ExitStatus gate_command(const GateOptions& options) {
  check_not_an_input(options.markdown, {options.base, options.changed});
  const Measurements base({options.base});
  const Measurements changed({options.changed});
  const Comparison comparison = compare(base.rows(), changed.rows(), options.threshold);
  if (options.markdown == "-") {
    fmt::print("{}", as_markdown(comparison));
    return comparison.status;
  }
  fmt::print("{}", as_table(comparison));
  if (!options.markdown.empty()) write_whole_file(options.markdown, as_markdown(comparison));
  return comparison.status;
}

ExitStatus merge_command(const MergeOptions& options) {
  check_not_an_input(options.out, options.files);
  const Measurements merged(options.files);
  if (merged.rows().empty()) throw BadInput("{}: there are no rows", fmt::join(options.files, ", "));
  write_whole_file(options.out, csv_text(merged.rows()));
  fmt::print("{} rows are in {}\n", merged.rows().size(), options.out);
  return ExitStatus::Passed;
}

}  // namespace lockstep::cli
