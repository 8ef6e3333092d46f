#include "cli/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "cli/common.h"
#include "cli/worker_command.h"
#include "harness/model/case_file.h"
#include "harness/support/text.h"

namespace lockstep::cli {
namespace {

using properties::Diagnosis;

/// A replay of a rare failure then misses it once in 20,000 times.
constexpr std::int64_t kExpectedOfAReplay = 10;

std::string in_brief(const Case& test_case) {
  return printable(format_case(test_case), 600);
}

void print_lines(std::string_view start, std::string_view text) {
  fmt::print("  {}", start);
  for (std::string_view indent; const auto& line : std::views::split(text, '\n')) {
    fmt::print("{}{}\n", indent, std::string_view(line.begin(), line.end()));
    indent = "    ";
  }
  if (text.empty()) fmt::print("\n");
}

}  // namespace

std::string detail_of(const Finding& finding) {
  std::string detail = printable_lines(finding.detail.substr(0, finding.detail.find_last_not_of('\n') + 1));
  if (finding.call > 0) {
    detail.insert(std::min(detail.find('\n'), detail.size()),
                  finding.call == 1
                      ? ", on a second call with new data in the same buffers"
                      : fmt::format(", on call {} in the same buffers, with changing data and shapes",
                                    finding.call + 1));
  }
  return detail;
}

void print_item(std::string_view label, std::string_view text) {
  print_lines(fmt::format("{:<10} ", fmt::format("{}:", label)), text);
}

void print_finding(const std::string& heading, const Diagnosis& diagnosis) {
  const auto& [test_case, finding] = diagnosis.shown;
  fmt::print("FAILED {}\n", printable(heading, 400));
  print_item("case", in_brief(test_case));
  if (diagnosis.first_call) print_item("after", in_brief(*diagnosis.first_call));
  if (!finding.algorithm.empty()) print_item("algorithm", printable(finding.algorithm));
  print_lines(fmt::format("{}: ", name_of(finding.fault)), detail_of(finding));
  if (const std::size_t count = diagnosis.earlier.size(); count > 0) {
    print_item(
        "needs",
        fmt::format("earlier calls: it passes by itself, and fails after {} other case{} in one process",
                    count, count == 1 ? "" : "s"));
  }
  if (const auto& frequency = diagnosis.frequency) {
    print_item(
        "repeats",
        frequency->failures > 0
            ? fmt::format("not always: it failed in {} of {} runs", frequency->failures, frequency->runs)
            : fmt::format("no: it passed after the same earlier cases, and in {} runs by itself",
                          frequency->runs));
  }
  if (!diagnosis.advice.empty()) print_item("promise", diagnosis.advice);
  if (!diagnosis.cut_short.empty())
    print_item("unsure", "shrinking and replaying were cut short: " + diagnosis.cut_short);
}

std::string replay_command(const CommonOptions& common, const Worker& worker,
                           const std::vector<std::string>& files, const Diagnosis& diagnosis,
                           const std::string& extra) {
  std::string command = shell_word(this_program().string()) + " run";
  for (const std::string& file : files)
    command += " " + shell_word(file.starts_with('-') ? "./" + file : file);
  command += extra + " --backend " + backend_name(worker.device().backend);
  const std::string& implementation = common.worker.implementations.front();
  if (implementation != "lockstep") command += " --impl " + shell_word(implementation);
  if (is_python_file(implementation)) command += " --python " + shell_word(python_program(common));
  for (const std::string& flag : common.worker.nvcc_flags) command += " " + shell_word("--nvcc=" + flag);
  if (!common.declare.empty()) command += " --declare " + shell_word(common.declare);
  // The failing case names the algorithm that a policy chose, but earlier ones do not.
  if (!common.policy.empty() && !diagnosis.earlier.empty())
    command += " --policy " + shell_word(common.policy);
  if (!common.worker.sanitizer.empty()) command += " --sanitize=" + common.worker.sanitizer;
  if (common.worker.timeout > 0) command += fmt::format(" --timeout {}", common.worker.timeout);
  if (diagnosis.frequency)
    command += fmt::format(" --repeat {}", diagnosis.frequency->runs_for(kExpectedOfAReplay));
  return command;
}

}  // namespace lockstep::cli
