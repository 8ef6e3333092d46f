#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <utility>

#include "cli/common.h"
#include "cli/junit.h"
#include "harness/model/case_file.h"

#include "harness/model/registry.h"
#include "harness/support/interrupt.h"
#include "harness/support/stopwatch.h"
#include "properties/fuzz/advice.h"
#include "properties/fuzz/case_source.h"
#include "properties/fuzz/coverage.h"
#include "properties/fuzz/minimize.h"

namespace lockstep::cli {
namespace {

using namespace properties;

constexpr double kDefaultSeconds = 10;

constexpr std::size_t kBatch = 128;

struct Pending {
  std::uint64_t index;
  Case test_case;
  Worker::Job job;
  std::optional<Verdict> verdict = {};
};

/// A case that failed while others ran beside it.
struct Suspect {
  std::size_t place;
  Finding finding;
};

struct Target {
  std::string declaration;
  Declaration declared;
  Coverage coverage = {};
  bool failed = false;
};

class Fuzzer {
 public:
  Fuzzer(const CommonOptions& common, const FuzzOptions& options)
      : common_(&common), options_(&options), worker_(start_worker(common)), source_(options.seed) {
    for (const Operation* operation : all_operations()) {
      const std::string& op = operation->name();
      if ((!common.op.empty() && op != common.op) ||
          worker_->implementations()[0].select(op, common.algorithm).empty())
        continue;
      const std::string declaration = declaration_of(common, *worker_, op);
      targets_.emplace(op, Target{declaration, parse_declaration(*operation, declaration)});
      source_.add({op, options.max_elements, targets_.at(op).declared});
    }
    if (options.like.empty()) return;
    const std::vector<Model> models =
        read_models(options.like, [&](const std::string& op) { return targets_.contains(op); });
    clock_ = {};  // Making large workloads takes a while, which is not time spent fuzzing.
    if (models.empty()) throw BadInput("{}: nothing in it is of an operation under test", options.like);
    source_.centre_on(models);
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
  [[nodiscard]] Case generate(std::uint64_t index) {
    Case test_case = source_.generate(index);
    test_case.setup.algorithm = common_->algorithm;
    test_case.source = fmt::format("fuzz, seed {}, case {}", options_->seed, index);
    return test_case;
  }

  /// Generates ahead, while the worker is busy, until `count` cases wait or there are no more.
  void refill(std::size_t count) {
    for (; waiting_.size() < count && next_index_ < options_->cases.value_or(UINT64_MAX);
         next_index_ += options_->shard.count) {
      Case test_case = generate(next_index_);
      Worker::Job job{format_case(test_case), targets_.at(test_case.op).declaration};
      waiting_.push_back({next_index_, std::move(test_case), std::move(job)});
    }
  }

  [[nodiscard]] bool can_share_the_worker(const Case& test_case) const {
    const Declaration& declared = targets_.at(test_case.op).declared;
    return declared.thread_safe && declared.concurrent && declared.uses_stream &&
           common_->worker.sanitizer.empty();
  }

  /// Gives the small cases of a batch their verdicts, unless one of them fails. Returns that one.
  std::optional<Suspect> check_together(std::vector<Pending>& batch) {
    std::vector<std::size_t> places;
    std::vector<Worker::Job> jobs;
    for (std::size_t place = 0; place < batch.size(); ++place) {
      const Case& test_case = batch[place].test_case;
      if (!can_share_the_worker(test_case) || test_case.setup.streams ||
          test_case.input_elements() > Worker::kMaxElementsTogether)
        continue;
      places.push_back(place);
      jobs.push_back(batch[place].job);
    }
    if (jobs.empty()) return std::nullopt;
    const std::vector<Verdict> verdicts = worker_->check_together(jobs, [&] { refill(kBatch); });
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      if (const auto& finding = verdicts[i].finding) return Suspect{places[i], *finding};
    }
    for (std::size_t i = 0; i < verdicts.size(); ++i) batch[places[i]].verdict = verdicts[i];
    return std::nullopt;
  }

  void check_cases(JunitReport& junit) {
    const double seconds = options_->seconds.value_or(options_->cases ? INFINITY : kDefaultSeconds);
    next_index_ = options_->shard.index % options_->shard.count;
    for (refill(1); !waiting_.empty(); refill(1)) {
      std::vector<Pending> batch = std::exchange(waiting_, {});
      const std::optional<Suspect> suspect = check_together(batch);
      const std::int64_t failed_before = tally_.failed;
      for (const Pending& pending : batch) {
        if (clock_.seconds() >= seconds && !suspect) return;
        const auto check_alone = [&] { return worker_->check_job(pending.job, [&] { refill(1); }); };
        record(pending, pending.verdict ? *pending.verdict : within(pending.test_case.source, check_alone),
               junit);
        if (options_->stop_at_first && tally_.failed > 0) return;
      }
      if (suspect && tally_.failed == failed_before) {
        // No case fails alone, but what happened must not be lost.
        Finding finding = suspect->finding;
        finding.detail = fmt::format("{}: {}, only while other threads made calls", name_of(finding.fault),
                                     finding.detail);
        finding.fault = Fault::NotConcurrent;
        --tally_.passed;
        finding.algorithm = "all";
        record(batch[suspect->place], {finding, {}, {}}, junit);
      }
    }
  }

  void record(const Pending& pending, const Verdict& verdict, JunitReport& junit) {
    Target& target = targets_.at(pending.test_case.op);
    tally_.count(verdict);
    target.coverage.count(pending.test_case, verdict);
    if (verdict.compiled && target.declared.compiles && source_.note_compilation(pending.test_case.op)) {
      fmt::print("{} compiles for new shapes, so from here on each shape serves many cases\n",
                 pending.test_case.op);
    }
    if (!verdict.finding) return;
    target.failed = true;
    report(pending.test_case, *verdict.finding, pending.index, junit);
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

    const std::vector<Failure> forms =
        minimize(*worker_, {test_case, finding}, declaration, options_->shrink_seconds);
    std::string lines;
    for (const Failure& form : forms) lines += format_case(form.test_case) + "\n";
    write_whole_file(file, lines);
    test_case = forms.front().test_case;
    finding = forms.front().finding;
    std::string advice = "not tried";
    try {
      advice = advise(*worker_, test_case, finding, declaration);
    } catch (const Interrupted&) {
      advice += ": interrupted";  // The next case ends the run.
    }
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
      const auto skipped = target.declared.skipped_checks(worker_->device().backend == LOCKSTEP_BACKEND_CUDA);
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
  CaseSource source_;
  std::map<std::string, Target> targets_;
  std::vector<Pending> waiting_;
  std::uint64_t next_index_ = 0;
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
