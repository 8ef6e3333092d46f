// Generates cases, has a worker check them, and diagnoses and saves the first failure of each kind.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/support/stopwatch.h"
#include "harness/worker/worker.h"
#include "properties/fuzz/case_source.h"
#include "properties/fuzz/coverage.h"
#include "properties/fuzz/failure_file.h"

namespace lockstep::properties {

struct FuzzPlan {
  std::map<std::string, std::string> declarations;  ///< Of the operations to fuzz.
  std::string algorithm;                            ///< Empty for all.
  std::uint64_t seed;
  /// It checks the cases first, first + step and so on, that are below `cases`.
  std::uint64_t first;
  std::uint64_t step;
  std::uint64_t cases;
  double seconds;
  std::int64_t max_elements;
  std::filesystem::path like;  ///< Empty, or a file to centre on.
  bool may_use_threads;
  bool stop_at_first;
  double shrink_seconds;
  std::filesystem::path out;
};

struct Discovery {
  Diagnosis diagnosis;
  FailureFile file;
  double after_seconds;
};

class Fuzzer {
 public:
  struct Listener {
    std::function<void(const harness::Case&, const harness::Verdict&)> checked;
    std::function<void(const Discovery&)> found;
    /// From now on the operation's cases keep to a few shapes.
    std::function<void(const std::string& op)> compiles;
  };

  struct Target {
    harness::Declaration declared;
    Coverage coverage = {};
  };

  /// Throws BadInput.
  Fuzzer(harness::Worker& worker, FuzzPlan plan, Listener listener);

  /// Throws Interrupted after Ctrl-C. What it has counted by then stays valid.
  void run();

  [[nodiscard]] const std::map<std::string, Target>& targets() const { return targets_; }
  /// A kind is an operation, an algorithm and a fault.
  [[nodiscard]] const std::map<std::string, std::int64_t>& failures_by_kind() const {
    return failures_by_kind_;
  }
  [[nodiscard]] double seconds() const { return clock_.seconds(); }

 private:
  struct Pending {
    std::uint64_t index;
    harness::Case test_case;
    harness::Worker::Job job;
    std::optional<harness::Verdict> verdict = {};
  };

  /// A case that failed while others ran beside it.
  struct Suspect {
    std::size_t place;
    harness::Finding finding;
  };

  void refill(std::size_t count);
  [[nodiscard]] bool can_share_the_worker(const harness::Case& test_case) const;
  std::optional<Suspect> check_together(std::vector<Pending>& batch);
  bool check_batch(std::vector<Pending> batch);
  void record(const Pending& pending, const harness::Verdict& verdict);
  void report(Failure failure, std::uint64_t index);

  harness::Worker* worker_;
  FuzzPlan plan_;
  Listener listener_;
  CaseSource source_;
  harness::Stopwatch clock_;
  std::map<std::string, Target> targets_;
  std::vector<Pending> waiting_;
  std::uint64_t next_index_;
  std::map<std::string, std::int64_t> failures_by_kind_;
};

}  // namespace lockstep::properties
