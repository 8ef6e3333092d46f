#include <algorithm>
#include <iterator>

#include "cli/common.h"
#include "harness/model/case_file.h"
#include "harness/support/text.h"
#include "properties/fuzz/advice.h"

namespace lockstep::cli {

ExitStatus run_command(const CommonOptions& common, const RunOptions& options) {
  // Every file is read first, so that a bad line costs no waiting.
  std::vector<FiledCase> cases;
  for (const std::string& file : options.files)
    std::ranges::move(read_case_file(file), std::back_inserter(cases));
  std::erase_if(cases, [&](const FiledCase& filed) {
    return (!common.op.empty() && filed.test_case.op != common.op) ||
           filed.line != options.line.value_or(filed.line);
  });

  const auto worker = start_worker(common);
  JunitReport junit(common.junit, "lockstep run");
  print_backend(*worker);
  Tally tally;
  for (FiledCase& filed : cases) {
    Case& test_case = filed.test_case;
    if (!common.algorithm.empty()) test_case.setup.algorithm = common.algorithm;
    const std::string place = fmt::format("{}:{}", filed.file.string(), filed.line);
    const std::string heading =
        test_case.name.empty() ? place : fmt::format("{} \"{}\"", place, test_case.name);

    const std::string declaration = declaration_of(common, *worker, test_case.op);
    const Verdict verdict = within(place, [&] { return worker->check(test_case, declaration); });
    tally.count(verdict);
    if (verdict.finding) {
      const Finding& finding = *verdict.finding;
      const bool is_the_cases_fault = finding.fault == Fault::WrongExpectation;
      if (!is_the_cases_fault) test_case.setup.algorithm = finding.algorithm;
      print_finding(heading, test_case, finding,
                    is_the_cases_fault ? "" : properties::advise(*worker, test_case, finding, declaration));
      const std::string algorithm = is_the_cases_fault ? "" : " --algorithm " + shell_word(finding.algorithm);
      const std::string replay =
          print_replay(common, *worker, filed.file, fmt::format(" --line {}{}", filed.line, algorithm));
      junit.add(test_case.op, heading, JunitReport::Outcome::Failed, finding.detail + "; replay: " + replay);
    } else if (verdict.passed()) {
      junit.add(test_case.op, heading, JunitReport::Outcome::Passed);
    } else {
      fmt::print("unsupported {}: {}\n", printable(heading, 400), printable(verdict.unsupported));
      junit.add(test_case.op, heading, JunitReport::Outcome::Skipped, verdict.unsupported);
    }
  }
  return tally.conclude(*worker, junit);
}

}  // namespace lockstep::cli
