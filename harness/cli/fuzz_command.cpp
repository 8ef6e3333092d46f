#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "harness/cases/case_file.h"
#include "harness/cli/common.h"
#include "harness/cli/junit.h"
#include "harness/support/hash.h"
#include "harness/support/interrupt.h"
#include "harness/support/stopwatch.h"
#include "properties/fuzz/advice.h"
#include "properties/fuzz/coverage.h"
#include "properties/fuzz/like.h"
#include "properties/fuzz/shrink.h"

namespace lockstep::cli {
namespace {

using namespace properties;

constexpr double kDefaultSeconds = 10;

struct Target {
  std::string declaration;
  CaseSpace space;
  Coverage coverage = {};
  bool failed = false;
};

class Fuzzer {
 public:
  Fuzzer(const CommonOptions& common, const FuzzOptions& options)
      : common_(&common), options_(&options), worker_(start_worker(common)) {
    for (const Operation* operation : all_operations()) {
      const std::string& op = operation->name();
      if ((!common.op.empty() && op != common.op) ||
          worker_->implementations()[0].select(op, common.algorithm).empty())
        continue;
      const std::string declaration = declaration_of(common, *worker_, op);
      targets_.emplace(
          op, Target{declaration, {op, options.max_elements, parse_declaration(*operation, declaration)}});
    }
    if (options.like.empty()) return;
    models_ = read_models(options.like);
    std::erase_if(models_, [&](const Model& model) { return !targets_.contains(model.op); });
    if (models_.empty()) throw BadInput("{}: nothing in it is of an operation under test", options.like);
  }

  ExitStatus run() {
    JunitReport junit(common_->junit, "lockstep fuzz");
    print_backend(*worker_);
    fmt::print("seed: {}\n", options_->seed);
    try {
      check_cases(junit);
    } catch (const Interrupted&) {
      fmt::print("interrupted\n");
    }
    summarize(junit);
    return tally_.conclude(*worker_, junit);
  }

 private:
  [[nodiscard]] Case generate(std::uint64_t index) const {
    // Hashed, so that no count of shards leaves one with only some of the operations.
    const std::uint64_t random = mix(options_->seed, index);
    const auto draw = [&](const CaseSpace& space) { return generate_case(space, options_->seed, index); };
    const Model* model = models_.empty() ? nullptr : &models_[random % models_.size()];
    Case test_case =
        model != nullptr
            ? draw(centred_on(*model, targets_.at(model->op).space, random))
            : draw(std::next(targets_.begin(), static_cast<std::ptrdiff_t>(random % targets_.size()))
                       ->second.space);
    test_case.setup.algorithm = common_->algorithm;
    test_case.source = fmt::format("fuzz, seed {}, case {}", options_->seed, index);
    return test_case;
  }

  void check_cases(JunitReport& junit) {
    const double seconds = options_->seconds.value_or(options_->cases ? INFINITY : kDefaultSeconds);
    const Shard& shard = options_->shard;
    std::uint64_t index = shard.index % shard.count;
    Case next = generate(index);
    std::string next_line = format_case(next);
    for (; index < options_->cases.value_or(UINT64_MAX) && clock_.seconds() < seconds; index += shard.count) {
      const Case test_case = std::move(next);
      Target& target = targets_.at(test_case.op);
      const auto prepare_next = [&] { next_line = format_case(next = generate(index + shard.count)); };
      const Verdict verdict = within(
          test_case.source, [&] { return worker_->check_line(next_line, target.declaration, prepare_next); });
      tally_.count(verdict);
      target.coverage.count(test_case, verdict);
      if (!verdict.finding) continue;
      target.failed = true;
      report(test_case, *verdict.finding, index, junit);
      if (options_->stop_at_first) return;
    }
  }

  /// Only the first failure of each kind is shrunk and saved.
  void report(Case test_case, Finding finding, std::uint64_t index, JunitReport& junit) {
    test_case.name = fmt::format("{} {} {}", test_case.op, finding.algorithm, name_of(finding.fault));
    if (failures_by_kind_[test_case.name]++ > 0) return;
    test_case.setup.algorithm = finding.algorithm;
    const std::string& declaration = targets_.at(test_case.op).declaration;
    const double found_after = clock_.seconds();

    std::string stem = fmt::format("{}-seed{}-case{}", test_case.name, options_->seed, index);
    std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
    const std::filesystem::path file = std::filesystem::path(options_->out) / (stem + ".jsonl");
    write_whole_file(file, format_case(test_case) + "\n");

    const auto fails_alike = [&](const Case& candidate) {
      try {
        const std::optional<Finding> found = worker_->check(candidate, declaration).finding;
        if (!found || found->fault != finding.fault) return false;
        finding = *found;
        test_case = candidate;
        return true;
      } catch (const BadInput&) {
        return false;
      }
    };
    std::string advice = "not tried";
    try {
      // A hang is shrunk under a much shorter limit, so what comes of that must hang under the real one too.
      const Case original = test_case;
      worker_->set_patience(finding.fault == Fault::Hang ? 0.03 : 1);
      const Case shrunk = shrink(original, fails_alike, options_->shrink_seconds);
      worker_->set_patience(1);
      if (finding.fault == Fault::Hang && format_case(shrunk) != format_case(original) &&
          !fails_alike(shrunk))
        test_case = original;
      advice = advise(*worker_, test_case, finding, declaration);
    } catch (const Interrupted&) {
      advice = "not tried: interrupted";  // What is shrunk so far is kept, and the next case ends the run.
    }
    write_whole_file(file, format_case(test_case) + "\n");
    print_finding(fmt::format("{}: found after {:.2f} s, shrunk to {} elements", test_case.source,
                              found_after, test_case.input_elements()),
                  test_case, finding, advice);
    const std::string replay = print_replay(*common_, *worker_, file, "");
    junit.add(test_case.op, test_case.name, JunitReport::Outcome::Failed,
              finding.detail + "; replay: " + replay);
  }

  void summarize(JunitReport& junit) const {
    for (const auto& [op, target] : targets_) {
      if (target.coverage.cases() == 0) continue;
      fmt::print("{}: {}\n", op, target.coverage.summary());
      const auto skipped =
          target.space.declaration.skipped_checks(worker_->device().backend == LOCKSTEP_BACKEND_CUDA);
      if (!skipped.empty()) fmt::print("  unchecked:  {}\n", fmt::join(skipped, "; "));
      if (!target.failed) junit.add(op, "generated cases", JunitReport::Outcome::Passed);
    }
    for (const auto& [kind, count] : failures_by_kind_)
      fmt::print("failures of the kind \"{}\": {}\n", printable(kind), count);
    fmt::print("{:.1f} s, {:.0f} cases a second\n", clock_.seconds(),
               static_cast<double>(tally_.passed + tally_.failed) / clock_.seconds());
  }

  const CommonOptions* common_;
  const FuzzOptions* options_;
  Stopwatch clock_;
  std::unique_ptr<Worker> worker_;
  std::map<std::string, Target> targets_;
  std::vector<Model> models_;
  Tally tally_;
  std::map<std::string, std::int64_t> failures_by_kind_;
};

}  // namespace

ExitStatus fuzz_command(const CommonOptions& common, const FuzzOptions& options) {
  std::error_code ignored;
  if (std::filesystem::exists(options.out, ignored) && !std::filesystem::is_directory(options.out, ignored)) {
    throw BadInput("{}: --out must be a folder", options.out);
  }
  return Fuzzer(common, options).run();
}

}  // namespace lockstep::cli
