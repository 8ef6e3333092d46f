#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <random>
#include <set>

#include "cli/common.h"
#include "cli/findings.h"
#include "cli/tally.h"
#include "harness/model/case_file.h"
#include "harness/plugin/implementation.h"
#include "harness/support/files.h"
#include "harness/support/text.h"
#include "operations/builtins.h"

namespace lockstep::cli {
namespace {

using Outcome = JunitReport::Outcome;

std::string place_of(const FiledCase& filed) {
  return fmt::format("{}:{}", filed.file.string(), filed.line);
}

/// A case of ours may be run on an implementation that lacks its algorithm. A name that neither has is a
/// mistake.
void check_algorithm_exists(const Case& test_case, const Worker& worker) {
  const std::string& name = test_case.setup.algorithm;
  const std::vector<std::string> tested = worker.implementations().front().select(test_case.op, "all");
  if (name.empty() || name == "all" || tested.empty() || std::ranges::count(tested, name) > 0) return;
  const Implementation ours(*operations::find_implementation("lockstep", LOCKSTEP_BACKEND_HOST));
  if (std::ranges::count(ours.algorithms(test_case.op), name) > 0) return;
  throw BadInput("unknown algorithm \"{}\"; the algorithms are all, {}; --algorithm overrides a case's own",
                 printable(name), fmt::join(tested, ", "));
}

/// Every file is read before any case is run, so that a bad line costs no waiting.
std::vector<FiledCase> read_cases(const CommonOptions& common, const RunOptions& options,
                                  const Worker& worker) {
  std::vector<FiledCase> cases;
  for (const std::string& file : options.files)
    std::ranges::move(read_case_file(file), std::back_inserter(cases));

  std::vector<std::string> arrays;
  for (const FiledCase& filed : cases) {
    for (const auto& tensors :
         {filed.test_case.inputs, filed.test_case.outputs.value_or(std::vector<TensorSource>{})}) {
      for (const TensorSource& tensor : tensors) {
        if (const auto* file = std::get_if<NpyTensor>(&tensor)) arrays.push_back(file->path);
      }
    }
  }
  if (!common.junit.empty()) check_not_an_input(common.junit, arrays);

  std::erase_if(cases, [&](const FiledCase& filed) {
    return (!common.op.empty() && filed.test_case.op != common.op) ||
           filed.line != options.line.value_or(filed.line);
  });
  for (FiledCase& filed : cases) {
    if (!common.algorithm.empty()) {
      filed.test_case.setup.algorithm = common.algorithm;
    } else {
      within(place_of(filed), [&] { check_algorithm_exists(filed.test_case, worker); });
    }
  }
  return cases;
}

class Runner {
 public:
  Runner(const CommonOptions& common, const RunOptions& options, Worker& worker, Tally& tally)
      : common_(&common), options_(&options), worker_(&worker), tally_(&tally) {}

  void run(const FiledCase& filed) {
    const Case& test_case = filed.test_case;
    const std::string heading =
        test_case.name.empty() ? place_of(filed) : fmt::format("{} \"{}\"", place_of(filed), test_case.name);
    const std::string declaration = declaration_of(*common_, *worker_, test_case.op);
    const auto check = [&] { return worker_->check(test_case, declaration); };
    Verdict verdict = within(place_of(filed), check);
    for (std::int64_t runs = 1; runs < options_->repeat && verdict.passed(); ++runs)
      verdict = within(place_of(filed), check);

    tally_->count(test_case.op, verdict);
    if (verdict.finding) {
      const properties::Diagnosis diagnosis = diagnose({test_case, *verdict.finding}, declaration);
      const std::string replay = replay_of(filed, diagnosis);
      print_finding(heading, diagnosis);
      print_item("replay", replay);
      tally_->junit.add(test_case.op, heading, Outcome::Failed,
                        detail_of(diagnosis.shown.finding) + "; replay: " + replay);
    } else if (verdict.passed()) {
      tally_->junit.add(test_case.op, heading, Outcome::Passed);
    } else {
      fmt::print("unsupported {}: {}\n", printable(heading, 400), printable(verdict.unsupported, SIZE_MAX));
      tally_->junit.add(test_case.op, heading, Outcome::Skipped, verdict.unsupported);
    }
  }

 private:
  properties::Diagnosis diagnose(const properties::Failure& failure, const std::string& declaration) {
    const Finding& finding = failure.finding;
    if (finding.fault == Fault::WrongExpectation) return {failure};
    // Starting a process may take seconds, so failures like one that was seen to stand alone are not
    // replayed.
    const std::tuple kind(failure.test_case.op, finding.algorithm, finding.fault);
    std::error_code ignored;
    const auto stem = std::filesystem::temp_directory_path(ignored) /
                      fmt::format("lockstep-{:08x}", std::random_device{}()) / "input";
    properties::Diagnosis diagnosis = properties::diagnose(
        *worker_, failure,
        {.declaration = declaration, .stem = stem, .replay = !standing_alone_.contains(kind)});
    if (diagnosis.stands_alone()) standing_alone_.insert(kind);
    return diagnosis;
  }

  [[nodiscard]] std::string replay_of(const FiledCase& filed, const properties::Diagnosis& diagnosis) const {
    std::string words;
    const auto add = [&](const char* flag, const std::string& value) {
      if (!value.empty()) words += fmt::format(" {} {}", flag, shell_word(value));
    };
    if (diagnosis.earlier.empty()) {
      add("--line", std::to_string(filed.line));
      add("--algorithm", diagnosis.shown.test_case.setup.algorithm);
      return replay_command(*common_, *worker_, {filed.file}, diagnosis, words);
    }
    add("--line", options_->line ? std::to_string(*options_->line) : "");
    add("--op", common_->op);
    add("--algorithm", common_->algorithm);
    add("--repeat", options_->repeat > 1 ? std::to_string(options_->repeat) : "");
    return replay_command(*common_, *worker_, options_->files, diagnosis, words);
  }

  const CommonOptions* common_;
  const RunOptions* options_;
  Worker* worker_;
  Tally* tally_;
  std::set<std::tuple<std::string, std::string, Fault>> standing_alone_;
};

}  // namespace

ExitStatus run_command(const CommonOptions& common, const RunOptions& options) {
  return run_tallied(common, "lockstep run", options.files, [&](Worker& worker, Tally& tally) {
    // Only now are the operations known that the tested code declares.
    const std::vector<FiledCase> cases = read_cases(common, options, worker);
    print_backend(worker);
    Runner runner(common, options, worker, tally);
    for (const FiledCase& filed : cases) runner.run(filed);
  });
}

}  // namespace lockstep::cli
