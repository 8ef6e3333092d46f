#include "benchmarks/search/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "benchmarks/configuration.h"
#include "benchmarks/search/probing.h"
#include "harness/support/errors.h"
#include "harness/support/interrupt.h"
#include "harness/support/stopwatch.h"
#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

constexpr std::int64_t kQuickSamples = 7;

/// The same for workloads that share their compiled code, if it is specialised as Triton's is.
std::string specialisation_of(const Workload& workload) {
  std::string key = workload.dtype;
  for (const auto& [name, value] : parameters_of(workload.params)) {
    const long long number = std::strtoll(value.c_str(), nullptr, 10);
    key += fmt::format(" {}={}", name, number <= 1 ? value : number % 16 == 0 ? "16n" : "n");
  }
  return key;
}

}  // namespace

Search::Search(Worker& worker, Compilers& compilers, SearchPlan plan)
    : worker_(&worker),
      compilers_(&compilers),
      plan_(std::move(plan)),
      explorer_(plan_.configurations, plan_.workloads.size(), plan_.tries, compilers.size()) {
  std::ranges::stable_sort(plan_.workloads, {}, [](const Workload& workload) {
    return outline(parse_workload(workload)).bytes();
  });
  std::vector<Turn> turns;
  for (const std::string& configuration : plan_.configurations) turns.push_back({0, configuration});
  for (std::size_t shape = 0; shape < plan_.workloads.size(); ++shape) {
    plan_.workloads[shape].suite = kSearchSuite;
    std::size_t configuration = 0;
    std::optional<Measurement> error;
    benchmarks::plan(worker, plan_.workloads[shape], turns, 0, [&](const Measurement& row) {
      if (row.status == RowStatus::Error && !error) error = row;
      if (row.status != RowStatus::Ok) explorer_.record(configuration, shape, kNever);
      if (configuration++ == 0) shapes_.push_back(row);
    });
    if (error)
      throw BadInput("{}, {}: {}", printable(error->workload.name), printable(error->algorithm),
                     error->message);
  }
}

Measurement Search::time(std::size_t configuration, std::size_t shape, const Effort& effort) {
  Measurement row;
  measure(*worker_, plan_.workloads[shape], {{0, plan_.configurations[configuration]}}, effort,
          [&](Measurement result) { row = std::move(result); });
  throw_if_interrupted();
  ++timings_;
  explorer_.record(configuration, shape, row.status == RowStatus::Ok ? row.timing.median_us : kNever);
  if (row.is_finding()) {
    explorer_.rule_out(configuration);
    failures_.push_back(row);
  }
  return row;
}

void Search::rule_out(std::size_t configuration, RowStatus status, const std::string& cause) {
  explorer_.rule_out(configuration);
  proven_.erase(configuration);
  Measurement& row = failures_.emplace_back(shapes_.front());
  row.algorithm = row.chosen = plan_.configurations[configuration];
  row.status = status;
  row.message = cause;
  plan_.log(row);
}

void Search::replay(std::size_t configuration, std::span<const Case> cases) {
  const auto& declarations = worker_->implementations().front().declarations;
  for (Case test_case : cases) {
    test_case.setup.algorithm = plan_.configurations[configuration];
    const Verdict verdict = worker_->check(test_case, declarations.at(test_case.op));
    if (!verdict.finding) continue;
    return rule_out(configuration, RowStatus::Wrong,
                    fmt::format("{}: on a case that another configuration failed: {}",
                                name_of(verdict.finding->fault), verdict.finding->detail));
  }
}

void Search::compile(const Explorer::Batch& batch) {
  std::vector<Compilers::Job> jobs;
  for (const auto& [configuration, shapes] : batch) {
    jobs.push_back({plan_.configurations[configuration], {}});
    std::set<std::string> seen;
    for (const std::size_t shape : shapes) {
      if (seen.insert(specialisation_of(plan_.workloads[shape])).second)
        jobs.back().workloads.push_back(plan_.workloads[shape]);
    }
  }
  compilers_->compile(std::move(jobs));
}

void Search::explore() {
  const Stopwatch clock;
  for (Explorer::Batch batch; !(batch = explorer_.next_batch()).empty();) {
    compile(batch);
    for (const auto& [configuration, shapes] : batch) {
      replay(configuration, failing_cases_);
      // Only a time that leads can mislead, so only that is verified.
      for (auto shape = shapes.begin(); shape != shapes.end() && !explorer_.is_ruled_out(configuration);
           ++shape)
        plan_.log(
            time(configuration, *shape, {kQuickSamples, Scrutiny::Searching, explorer_.best_time(*shape)}));
    }
    plan_.say(fmt::format("tried {} of {} configurations: {} timings, {} ruled out, {:.1f} s",
                          explorer_.tried(), plan_.configurations.size(), timings_, failures_.size(),
                          clock.seconds()));
  }
}

bool Search::prove(std::size_t configuration) {
  if (proven_.contains(configuration)) return true;
  if (const auto objection = plan_.fuzz(plan_.configurations[configuration])) {
    rule_out(configuration, objection->failing_case ? RowStatus::Wrong : RowStatus::Unsupported,
             objection->cause);
    if (!objection->failing_case) return false;
    failing_cases_.push_back(*objection->failing_case);
    for (const std::size_t other : explorer_.ranking()) replay(other, {&failing_cases_.back(), 1});
    return false;
  }
  std::vector<Measurement> rows;
  for (std::size_t shape = 0; shape < shapes_.size(); ++shape) {
    rows.push_back(time(configuration, shape, {.scrutiny = Scrutiny::Searching}));
    if (!explorer_.is_ruled_out(configuration)) continue;
    plan_.log(rows.back());
    return false;
  }
  proven_[configuration] = rows;
  return true;
}

std::string Search::needs_of(std::size_t configuration) const {
  std::vector<Workload> ends;
  for (const Measurement& row : proven_.at(configuration)) {
    if (row.status == RowStatus::Ok) ends.push_back(row.workload);
  }
  if (ends.size() > 2) ends.erase(ends.begin() + 1, ends.end() - 1);
  return find_needs(*worker_, ends, plan_.configurations[configuration]);
}

std::vector<Measurement> Search::run() {
  std::vector<std::size_t> finalists;
  do {
    explore();
    finalists = explorer_.finalists();
  } while (!std::ranges::all_of(finalists, [&](std::size_t configuration) { return prove(configuration); }));

  std::vector<Measurement> rows;
  for (const std::size_t configuration : finalists) {
    const std::string needs = needs_of(configuration);
    for (const Measurement& row : proven_.at(configuration)) rows.emplace_back(row).needs = needs;
  }
  const Effort unverified{.scrutiny = Scrutiny::Searching, .to_beat_us = 0};
  for (std::int64_t round = 1; round < plan_.rounds; ++round) {
    for (std::size_t shape = 0; shape < shapes_.size(); ++shape) {
      for (const std::size_t configuration : finalists) {
        if (proven_.at(configuration)[shape].status != RowStatus::Ok || explorer_.is_ruled_out(configuration))
          continue;
        if (Measurement row = time(configuration, shape, unverified); !row.is_finding())
          rows.emplace_back(std::move(row)).round = round;
      }
    }
  }
  std::ranges::copy(failures_, std::back_inserter(rows));
  return rows;
}

}  // namespace lockstep::benchmarks
