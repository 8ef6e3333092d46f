// Generates cases, has a worker check them, and diagnoses and saves a failure of each group.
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
#include "properties/fuzz/failure_log.h"
#include "properties/fuzz/pace.h"
#include "properties/fuzz/unpromised.h"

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
  std::optional<std::int64_t> max_elements;
  bool huge;
  std::filesystem::path like;  ///< Empty, or a file to centre on.
  bool may_use_threads;
  /// If set, the run goes on for only so long after its first failure, to see what the failures share.
  std::optional<double> seconds_after_first;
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
    CaseSpace space;
    Coverage coverage = {};
    std::vector<Weakness> weaknesses = {};
    int compilations = 0;
    double compile_seconds = 0;
    double other_seconds = 0;
    bool keeps_to_few_shapes = false;
  };

  /// Throws BadInput.
  Fuzzer(harness::Worker& worker, FuzzPlan plan, Listener listener);

  /// Throws Interrupted after Ctrl-C. What it has counted by then stays valid.
  void run();

  [[nodiscard]] const std::map<std::string, Target>& targets() const { return targets_; }
  [[nodiscard]] const FailureLog& failures() const { return failures_; }
  [[nodiscard]] double seconds() const { return clock_.seconds(); }

 private:
  struct Pending {
    std::uint64_t index;
    harness::Case test_case;
    Sizes sizes;
    bool is_large;
    harness::Worker::Job job;
    std::optional<harness::Verdict> verdict = {};
  };

  /// A case that failed while others ran beside it.
  struct Suspect {
    std::size_t place;
    harness::Finding finding;
  };

  [[nodiscard]] Pending make_pending(std::uint64_t index, harness::Case test_case, bool is_large) const;
  void refill(std::size_t count);
  [[nodiscard]] bool is_over() const;
  [[nodiscard]] bool can_share_the_worker(const Pending& pending) const;
  std::optional<Suspect> check_together(std::vector<Pending>& batch);
  void leave_out(Pending& pending, const std::string& objection);
  harness::Verdict check_alone(Pending& pending);
  void check_batch(std::vector<Pending> batch);
  void check_huge_cases();
  void record(const Pending& pending, const harness::Verdict& verdict);
  void note_time(const Pending& pending, const harness::Verdict& verdict);
  void report(const Failure& failure, std::uint64_t index, DiagnosisOptions options);
  void report_further_groups();

  harness::Worker* worker_;
  FuzzPlan plan_;
  Listener listener_;
  CaseSource source_;
  harness::Stopwatch clock_;
  std::map<std::string, Target> targets_;
  std::vector<Pending> waiting_;
  std::uint64_t next_index_;
  Pace pace_;
  FailureLog failures_;
  std::int64_t failure_count_ = 0;
  double deadline_;
};

}  // namespace lockstep::properties
