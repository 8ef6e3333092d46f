// Host threads of a worker that check cases at the same time.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "harness/check/checker.h"

namespace lockstep::harness {

struct ParsedJob {
  Case test_case;
  Declaration declaration;
  /// Whether several threads may share its algorithms, each of which then runs the reference.
  bool is_long = false;
};

/// On a GPU a small case mostly waits for the device, so threads with a stream each fill the gaps.
class CheckTeam {
 public:
  /// Told at each step how many elements the largest case has whose tested code is running, if any is.
  using Watch = std::function<void(std::optional<std::int64_t> elements)>;

  CheckTeam(const Implementation& implementation, const Backend& backend, int threads, bool isolated_buffers,
            Watch watch);

  /// The jobs start in their order. An exception becomes a finding.
  std::vector<Verdict> check(std::size_t count, const std::function<ParsedJob(std::size_t)>& job_at);

 private:
  Verdict check_here(const Case& test_case, const Declaration& declaration);
  Verdict check_in_parts(const ParsedJob& job);
  void note_step(std::optional<std::int64_t> elements);

  const Implementation* implementation_;
  bool isolated_buffers_;
  Watch watch_;
  // One of each for a thread.
  std::vector<std::unique_ptr<Backend>> backends_;
  std::vector<std::optional<std::int64_t>> running_elements_;
};

}  // namespace lockstep::harness
