#include "harness/worker/check_team.h"

#include <omp.h>

#include <algorithm>
#include <numeric>

#include "harness/model/registry.h"

namespace lockstep::harness {
namespace {

/// No exception may leave one of OpenMP's threads.
Verdict caught(const std::function<Verdict()>& check) {
  try {
    return check();
  } catch (const std::exception& error) {
    return {Finding{Fault::DeviceFault, error.what()}, {}, {}};
  }
}

/// Of one case, under different algorithms.
Verdict joined(Verdict first, const Verdict& second) {
  if (!first.finding) first.finding = second.finding;
  std::ranges::copy(second.algorithms_run, std::back_inserter(first.algorithms_run));
  first.has_workspace = first.has_workspace || second.has_workspace;
  first.seconds += second.seconds;
  first.compile_seconds += second.compile_seconds;
  return first;
}

}  // namespace

CheckTeam::CheckTeam(const Implementation& implementation, const Backend& backend, int threads,
                     bool isolated_buffers, Watch watch)
    : implementation_(&implementation),
      isolated_buffers_(isolated_buffers),
      watch_(std::move(watch)),
      running_elements_(static_cast<std::size_t>(threads)) {
  while (std::ssize(backends_) < threads) backends_.push_back(backend.sibling());
}

std::vector<Verdict> CheckTeam::check(std::size_t count,
                                      const std::function<ParsedJob(std::size_t)>& job_at) {
  watch_(std::nullopt);
  std::vector<Verdict> verdicts(count);
#pragma omp parallel for schedule(dynamic) num_threads(backends_.size())
  for (std::size_t i = 0; i < count; ++i) {
    verdicts[i] = caught([&] {
      const ParsedJob job = job_at(i);
      return job.is_long ? check_in_parts(job) : check_here(job.test_case, job.declaration);
    });
  }
  return verdicts;
}

Verdict CheckTeam::check_here(const Case& test_case, const Declaration& declaration) {
  // A declared operation's own code has no other limit here, so all of its case counts as tested.
  const bool has_own_reference = find_operation(test_case.op).signature() != nullptr;
  const auto watch = [&, elements = test_case.input_elements()](const std::string& algorithm) {
    note_step(algorithm.empty() && !has_own_reference ? std::nullopt : std::optional(elements));
  };
  watch({});
  Verdict verdict = caught([&] {
    return check_case(test_case, *implementation_, declaration,
                      {backends_[omp_get_thread_num()].get(), isolated_buffers_, watch});
  });
  note_step(std::nullopt);
  return verdict;
}

Verdict CheckTeam::check_in_parts(const ParsedJob& job) {
  const std::vector<std::string> algorithms =
      select_algorithms(implementation_->algorithms(job.test_case.op), job.test_case.setup.algorithm);
  if (algorithms.size() < 2) return check_here(job.test_case, job.declaration);
  std::vector<Verdict> parts(algorithms.size());
  // Threads that have run out of cases take some of these.
#pragma omp taskloop default(shared) grainsize(1)
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = caught([&] {
      Case part = job.test_case;
      part.setup.algorithm = algorithms[i];
      return check_here(part, job.declaration);
    });
  }
  return std::accumulate(parts.begin() + 1, parts.end(), parts.front(), joined);
}

void CheckTeam::note_step(std::optional<std::int64_t> elements) {
#pragma omp critical(lockstep_step)
  {
    running_elements_[omp_get_thread_num()] = elements;
    watch_(std::ranges::max(running_elements_));
  }
}

}  // namespace lockstep::harness
