#include "properties/fuzz/fuzzer.h"

#include <algorithm>
#include <utility>

#include "harness/model/case_file.h"
#include "harness/model/registry.h"
#include "harness/support/errors.h"

namespace lockstep::properties {
namespace {

using namespace harness;

constexpr std::size_t kBatch = 128;

}  // namespace

Fuzzer::Fuzzer(Worker& worker, FuzzPlan plan, Listener listener)
    : worker_(&worker),
      plan_(std::move(plan)),
      listener_(std::move(listener)),
      source_(plan_.seed),
      next_index_(plan_.first) {
  for (const auto& [op, declaration] : plan_.declarations) {
    targets_.emplace(op, Target{parse_declaration(find_operation(op), declaration)});
    source_.add({op, plan_.max_elements, targets_.at(op).declared});
  }
  if (plan_.like.empty()) return;
  const std::vector<Model> models =
      read_models(plan_.like, [&](const std::string& op) { return targets_.contains(op); });
  if (models.empty()) throw BadInput("{}: nothing in it is of an operation under test", plan_.like.string());
  source_.centre_on(models);
}

void Fuzzer::run() {
  clock_ = {};
  refill(1);
  while (!waiting_.empty() && check_batch(std::exchange(waiting_, {}))) refill(1);
}

/// Generates ahead, while the worker is busy, until `count` cases wait or there are no more.
void Fuzzer::refill(std::size_t count) {
  for (; waiting_.size() < count && next_index_ < plan_.cases; next_index_ += plan_.step) {
    Case test_case = source_.generate(next_index_);
    test_case.setup.algorithm = plan_.algorithm;
    test_case.source = fmt::format("fuzz, seed {}, case {}", plan_.seed, next_index_);
    Worker::Job job{format_case(test_case), plan_.declarations.at(test_case.op)};
    waiting_.push_back({next_index_, std::move(test_case), std::move(job)});
  }
}

bool Fuzzer::can_share_the_worker(const Case& test_case) const {
  const Declaration& declared = targets_.at(test_case.op).declared;
  return plan_.may_use_threads && declared.thread_safe && declared.concurrent && declared.uses_stream &&
         !test_case.setup.streams && test_case.input_elements() <= Worker::kMaxElementsTogether;
}

/// Gives the small cases of a batch their verdicts, unless one of them fails. Returns that one.
std::optional<Fuzzer::Suspect> Fuzzer::check_together(std::vector<Pending>& batch) {
  std::vector<std::size_t> places;
  std::vector<Worker::Job> jobs;
  for (std::size_t place = 0; place < batch.size(); ++place) {
    if (!can_share_the_worker(batch[place].test_case)) continue;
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

/// Returns whether to go on.
bool Fuzzer::check_batch(std::vector<Pending> batch) {
  const std::optional<Suspect> suspect = check_together(batch);
  bool one_fails_alone = false;
  std::optional<Verdict> suspects_own;
  for (std::size_t place = 0; place < batch.size(); ++place) {
    const Pending& pending = batch[place];
    if (clock_.seconds() >= plan_.seconds && !suspect) return false;
    const auto check_alone = [&] { return worker_->check_job(pending.job, [&] { refill(1); }); };
    const Verdict verdict =
        pending.verdict ? *pending.verdict : within(pending.test_case.source, check_alone);
    if (suspect && place == suspect->place && !verdict.finding) {
      suspects_own = verdict;
      continue;
    }
    record(pending, verdict);
    one_fails_alone = one_fails_alone || verdict.finding;
    if (plan_.stop_at_first && one_fails_alone) return false;
  }
  if (!suspects_own) return true;
  if (!one_fails_alone) {
    // What happened must not be lost.
    suspects_own->finding = {Fault::NotConcurrent,
                             fmt::format("only while other threads made calls: {}: {}",
                                         name_of(suspect->finding.fault), suspect->finding.detail),
                             "all"};
  }
  record(batch[suspect->place], *suspects_own);
  return !plan_.stop_at_first;
}

void Fuzzer::record(const Pending& pending, const Verdict& verdict) {
  const std::string& op = pending.test_case.op;
  targets_.at(op).coverage.count(pending.test_case, verdict);
  listener_.checked(pending.test_case, verdict);
  if (verdict.compile_seconds > 0 && source_.note_compilation(op)) listener_.compiles(op);
  if (verdict.finding) report({pending.test_case, *verdict.finding}, pending.index);
}

void Fuzzer::report(Failure failure, std::uint64_t index) {
  Case& test_case = failure.test_case;
  test_case.name =
      fmt::format("{} {} {}", test_case.op, failure.finding.algorithm, name_of(failure.finding.fault));
  if (failures_by_kind_[test_case.name]++ > 0) return;
  const double after_seconds = clock_.seconds();

  std::string name = fmt::format("{}-seed{}-case{}", test_case.name, plan_.seed, index);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  if (std::error_code ignored; equivalent(plan_.out / (name + ".jsonl"), plan_.like, ignored))
    name += "-again";
  const std::filesystem::path path = plan_.out / (name + ".jsonl");
  const FailureFile in_case_we_are_killed(path, {failure});

  const Diagnosis diagnosis = diagnose(
      *worker_, failure, {plan_.declarations.at(test_case.op), plan_.out / name, plan_.shrink_seconds});
  worker_->restart();  // Or else the shrinker's candidates would be part of the next failure's history.
  listener_.found({diagnosis, FailureFile(path, diagnosis), after_seconds});
}

}  // namespace lockstep::properties
