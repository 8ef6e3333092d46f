#include "properties/fuzz/fuzzer.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "harness/model/case_file.h"
#include "harness/model/registry.h"
#include "harness/support/errors.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "properties/limits.h"

namespace lockstep::properties {
namespace {

using namespace harness;

constexpr std::size_t kBatch = 256;
constexpr std::int64_t kMostElementsOfAQuickCase = 8192;
/// A case that is expected to take longer would keep the other threads waiting.
constexpr double kMostSecondsOfAJob = 0.1;
constexpr std::size_t kMostGroupsToShow = 5;
/// After the first failure, so many show well enough what they share.
constexpr std::int64_t kEnoughFailures = 50;
constexpr const char* kNoTime = "large, for lack of time";
/// For large cases.
constexpr double kHeadStartOfACase = 0.012;

// One slow call may be a library loading, and a few may be a machine's hiccups.
constexpr int kLeastCompilations = 3;
constexpr double kLeastCompileSeconds = 0.25;

bool ran_out_of_memory(const Verdict& verdict) {
  return verdict.finding && lower_case(verdict.finding->detail).find("out of memory") != std::string::npos;
}

}  // namespace

Fuzzer::Fuzzer(Worker& worker, FuzzPlan plan, Listener listener)
    : worker_(&worker),
      plan_(std::move(plan)),
      listener_(std::move(listener)),
      source_(plan_.seed),
      next_index_(plan_.first),
      pace_(std::min(plan_.seconds / 8,
                     kHeadStartOfACase * static_cast<double>(plan_.cases) / static_cast<double>(plan_.step)),
            plan_.seconds),
      deadline_(plan_.seconds) {
  for (const auto& [op, declaration] : plan_.declarations) {
    const Operation& operation = find_operation(op);
    Target& target = targets_[op];
    target.space = {op, plan_.max_elements, parse_declaration(operation, declaration)};
    source_.add(target.space);
    if (!plan_.like.empty()) continue;
    for (const auto& [name, top] : declared_tops(operation, target.space.declaration))
      target.coverage.want(name, top);
  }
  if (plan_.like.empty()) return;
  const std::vector<Model> models =
      read_models(plan_.like, [&](const std::string& op) { return targets_.contains(op); });
  if (models.empty()) throw BadInput("{}: nothing in it is of an operation under test", plan_.like.string());
  for (const Model& model : models) {
    const std::vector<std::string>& sizes = find_operation(model.op).traits().sizes;
    for (const auto& [name, size] : model.measures) {
      if (std::ranges::count(sizes, name) > 0) targets_.at(model.op).coverage.want(name, size);
    }
  }
  source_.centre_on(models);
}

void Fuzzer::run() {
  clock_ = {};
  for (refill(1); !waiting_.empty() && !is_over(); refill(1)) check_batch(std::exchange(waiting_, {}));
  if (plan_.huge) check_huge_cases();
  if (!plan_.seconds_after_first) report_further_groups();
  // A sanitizer would blame the run for what those cases do.
  if (failure_count_ > 0 || worker_->runs_under_sanitizer() || plan_.first != 0) return;
  for (auto& [op, target] : targets_) {
    if (target.coverage.cases() > 0)
      target.weaknesses =
          find_weaknesses(*worker_, target.space, plan_.declarations.at(op), plan_.algorithm, plan_.seed);
  }
}

bool Fuzzer::is_over() const {
  return clock_.seconds() >= deadline_ || (plan_.seconds_after_first && failure_count_ >= kEnoughFailures);
}

Fuzzer::Pending Fuzzer::make_pending(std::uint64_t index, Case test_case, bool is_large) const {
  test_case.setup.algorithm = plan_.algorithm;
  test_case.source = fmt::format("fuzz, seed {}, case {}", plan_.seed, index);
  Worker::Job job{format_case(test_case), plan_.declarations.at(test_case.op)};
  Sizes sizes = sizes_of(test_case);
  return {index, std::move(test_case), std::move(sizes), is_large, std::move(job)};
}

/// Generates ahead, while the worker is busy, until `count` cases wait or there are no more.
void Fuzzer::refill(std::size_t count) {
  for (; waiting_.size() < count && next_index_ < plan_.cases; next_index_ += plan_.step) {
    std::optional<Case> large;
    if (source_.stands_for_large(next_index_)) {
      if (pace_.has_credit()) {
        large = source_.large(next_index_);
      } else {
        targets_.at(source_.op_at(next_index_)).coverage.leave_out(kNoTime);
      }
    }
    const bool is_large = large.has_value();
    waiting_.push_back(
        make_pending(next_index_, is_large ? std::move(*large) : source_.usual(next_index_), is_large));
  }
}

bool Fuzzer::can_share_the_worker(const Pending& pending) const {
  const Case& test_case = pending.test_case;
  const Declaration& declared = targets_.at(test_case.op).space.declaration;
  if (!plan_.may_use_threads || !declared.thread_safe || !declared.concurrent || !declared.uses_stream)
    return false;
  const lockstep_backend backend = worker_->device().backend;
  if (test_case.setup.streams && backend == LOCKSTEP_BACKEND_CUDA) return false;
  if (!pending.is_large &&
      (backend == LOCKSTEP_BACKEND_PTX || test_case.input_elements() <= kMostElementsOfAQuickCase))
    return true;
  // Only check_alone can replace a case on which a user's reference fails, or that turns out too slow.
  return find_operation(test_case.op).signature() == nullptr &&
         (pending.is_large || pace_.affords(test_case.op, pending.sizes, false));
}

/// Gives the cases of a batch that can share the worker their verdicts, unless one of them fails. Returns
/// that one.
std::optional<Fuzzer::Suspect> Fuzzer::check_together(std::vector<Pending>& batch) {
  std::multimap<double, std::size_t, std::greater<>> longest_first;
  double promised = 0;
  for (std::size_t place = 0; place < batch.size(); ++place) {
    Pending& pending = batch[place];
    if (!can_share_the_worker(pending)) continue;
    if (pending.is_large &&
        !(pace_.has_credit(promised) && pace_.affords(pending.test_case.op, pending.sizes, true))) {
      leave_out(pending, kNoTime);
      if (!can_share_the_worker(pending)) continue;
    }
    const double seconds = pace_.expected_seconds(pending.test_case.op, pending.sizes);
    promised += pending.is_large ? seconds : 0;
    longest_first.emplace(
        seconds * static_cast<double>(std::max<std::int64_t>(pending.test_case.setup.calls / 2, 1)), place);
  }
  std::vector<std::size_t> places;
  std::vector<Worker::Job> jobs;
  for (const auto& [seconds, place] : longest_first) {
    places.push_back(place);
    jobs.push_back(batch[place].job);
    jobs.back().is_long = batch[place].is_large || seconds > kMostSecondsOfAJob;
  }
  if (jobs.empty()) return std::nullopt;
  // The first batches are short, since only their times can tell which large cases there is time for.
  const std::vector<Verdict> verdicts =
      worker_->check_together(jobs, [&] { refill(std::min(2 * batch.size() + 8, kBatch)); });
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (const auto& finding = verdicts[i].finding) return Suspect{places[i], *finding};
  }
  for (std::size_t i = 0; i < verdicts.size(); ++i) batch[places[i]].verdict = verdicts[i];
  return std::nullopt;
}

/// Puts a smaller case in its place.
void Fuzzer::leave_out(Pending& pending, const std::string& objection) {
  targets_.at(pending.test_case.op).coverage.leave_out(objection);
  pending = make_pending(
      pending.index, pending.is_large ? source_.usual(pending.index) : source_.small(pending.index), false);
}

/// Leaves out a case that is too much for the implementation or for its reference.
Verdict Fuzzer::check_alone(Pending& pending) {
  const auto check = [&] { return worker_->check_job(pending.job, [&] { refill(1); }); };
  for (bool is_small = false; !is_small;) {
    const std::string op = pending.test_case.op;
    std::string objection = kNoTime;
    if (pace_.affords(op, pending.sizes, pending.is_large)) {
      const Budget spent(*worker_, 0);
      try {
        Verdict verdict = within(pending.test_case.source, check);
        const bool is_hang = verdict.finding && verdict.finding->fault == Fault::Hang;
        if (!is_hang || !pace_.explains(op, pending.sizes, pending.is_large, -spent.seconds_left()))
          return verdict;
      } catch (const BadInput& error) {
        if (!pending.is_large) throw;
        objection = printable(error.what(), 200);
      }
      pace_.spend(-spent.seconds_left(), pending.is_large);
    }
    is_small = !pending.is_large;
    leave_out(pending, objection);
  }
  return within(pending.test_case.source, check);
}

void Fuzzer::check_batch(std::vector<Pending> batch) {
  const std::optional<Suspect> suspect = check_together(batch);
  const std::int64_t failures_before = failure_count_;
  std::optional<Verdict> suspects_own;
  for (std::size_t place = 0; place < batch.size(); ++place) {
    Pending& pending = batch[place];
    if (!pending.verdict && is_over() && (!suspect || failure_count_ > failures_before)) continue;
    const Verdict verdict = pending.verdict ? *pending.verdict : check_alone(pending);
    if (suspect && place == suspect->place && !verdict.finding) {
      suspects_own = verdict;
      continue;
    }
    record(pending, verdict);
  }
  if (!suspects_own) return;
  if (failure_count_ == failures_before) {
    // What happened must not be lost.
    suspects_own->finding = {Fault::NotConcurrent,
                             fmt::format("only while other threads made calls: {}: {}",
                                         name_of(suspect->finding.fault), suspect->finding.detail),
                             "all"};
  }
  record(batch[suspect->place], *suspects_own);
}

void Fuzzer::check_huge_cases() {
  std::uint64_t number = 0;
  for (auto& [op, target] : targets_) {
    const CaseSpace space = narrowest(target.space);
    const std::vector<Aim> aims = huge_aims(space);
    if (aims.empty()) target.coverage.leave_out("huge, but no size may grow so far");
    for (const Aim& aim : aims) {
      if (number++ % plan_.step != plan_.first || (plan_.seconds_after_first && failure_count_ > 0)) continue;
      std::optional<Case> test_case = generate_aimed(space, aim, mix(plan_.seed, number));
      std::string objection = "huge, and no such case fits";
      try {
        if (test_case) {
          const Pending pending = make_pending(next_index_ + number, std::move(*test_case), true);
          const Verdict verdict = worker_->check_job(pending.job, {});
          objection = ran_out_of_memory(verdict) ? "huge, and out of memory" : "";
          if (objection.empty()) record(pending, verdict);
        }
      } catch (const BadInput& error) {
        objection = printable(error.what(), 200);
      }
      if (!objection.empty()) target.coverage.leave_out(objection);
    }
  }
}

void Fuzzer::record(const Pending& pending, const Verdict& verdict) {
  const std::string& op = pending.test_case.op;
  targets_.at(op).coverage.count(pending.test_case, pending.sizes, verdict);
  listener_.checked(pending.test_case, verdict);
  note_time(pending, verdict);
  if (verdict.passed()) failures_.add_pass(pending.test_case, pending.sizes, verdict);
  if (!verdict.finding) return;

  Failure failure{pending.test_case, *verdict.finding};
  failure.test_case.name =
      fmt::format("{} {} {}", op, failure.finding.algorithm, name_of(failure.finding.fault));
  const bool is_first_of_kind = failures_.add_failure(failure, pending.sizes, pending.index);
  const bool is_first = failure_count_++ == 0;
  if (plan_.seconds_after_first ? is_first : is_first_of_kind) report(failure, pending.index, {});
  // Each further hang would take its whole time limit.
  if (plan_.seconds_after_first && is_first)
    deadline_ = failure.finding.fault == Fault::Hang
                    ? 0
                    : std::min(deadline_, clock_.seconds() + *plan_.seconds_after_first);
}

void Fuzzer::note_time(const Pending& pending, const Verdict& verdict) {
  const std::string& op = pending.test_case.op;
  pace_.spend(verdict.seconds, pending.is_large);
  if (verdict.passed() && verdict.has_work && pending.test_case.setup.calls <= Setup{}.calls)
    pace_.learn(op, pending.sizes, verdict.seconds);

  Target& target = targets_.at(op);
  target.compilations += verdict.compile_seconds > 0 ? 1 : 0;
  target.compile_seconds += verdict.compile_seconds;
  target.other_seconds += pending.is_large ? 0 : verdict.seconds;
  if (target.keeps_to_few_shapes || target.compilations < kLeastCompilations ||
      target.compile_seconds < std::max(kLeastCompileSeconds, target.other_seconds / 2))
    return;
  target.keeps_to_few_shapes = true;
  source_.keep_to_few_shapes(op);
  listener_.compiles(op);
}

void Fuzzer::report(const Failure& failure, std::uint64_t index, DiagnosisOptions options) {
  const double after_seconds = clock_.seconds();
  std::string name = fmt::format("{}-seed{}-case{}", failure.test_case.name, plan_.seed, index);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  if (std::error_code ignored; equivalent(plan_.out / (name + ".jsonl"), plan_.like, ignored))
    name += "-again";
  const std::filesystem::path path = plan_.out / (name + ".jsonl");
  const FailureFile in_case_we_are_killed(path, {failure});

  options.declaration = plan_.declarations.at(failure.test_case.op);
  options.stem = plan_.out / name;
  options.shrink_seconds = plan_.shrink_seconds;
  const Diagnosis diagnosis = diagnose(*worker_, failure, options);
  // Or else the shrinker's candidates would be part of the next reported failure's history.
  if (plan_.seconds_after_first.value_or(0) == 0) worker_->restart();
  listener_.found({diagnosis, FailureFile(path, diagnosis), after_seconds});
}

void Fuzzer::report_further_groups() {
  for (const auto& [name, kind] : failures_.kinds()) {
    for (const FailureGroup& group : kind.groups | std::views::take(kMostGroupsToShow)) {
      const Case& example = group.example.test_case;
      if (group.has_first || group.example.finding.fault == Fault::Hang) continue;
      // One that needed its history cannot be had again.
      const std::optional<Finding> again = worker_->check(example, plan_.declarations.at(example.op)).finding;
      if (!again) continue;
      const auto is_alike = [&](const Case& smaller, const Finding& finding) {
        return symptom_of(finding) == symptom_of(*again) &&
               group.trigger.holds(facts_of(smaller, sizes_of(smaller)));
      };
      report({example, *again}, group.index, {.is_alike = is_alike});
    }
  }
}

}  // namespace lockstep::properties
