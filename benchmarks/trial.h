// A workload on the device, and the calls of one algorithm on it.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "benchmarks/timing.h"
#include "benchmarks/workload_data.h"
#include "harness/check/checker.h"
#include "harness/check/stage.h"

namespace lockstep::benchmarks {

/// The tested code does not support the call, and said so only when it was made.
class Declined : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Faulted : public std::runtime_error {
 public:
  explicit Faulted(const harness::Finding& finding)
      : std::runtime_error(finding.detail), fault_(finding.fault) {}
  [[nodiscard]] harness::Finding finding() const { return {fault_, what()}; }

 private:
  harness::Fault fault_;
};

/// A way in which a time would have been false. Its message starts with its name.
class Trick : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The buffers of a workload as one implementation wants them, and what it must make of them.
class Rig {
 public:
  Rig(harness::Backend& backend, const harness::Implementation& implementation, const WorkloadData& workload);

  [[nodiscard]] harness::Backend& backend() const { return *backend_; }
  [[nodiscard]] bool is_on_gpu() const { return backend_->info().backend == LOCKSTEP_BACKEND_CUDA; }
  [[nodiscard]] const harness::Implementation& implementation() const { return *implementation_; }
  [[nodiscard]] const harness::Operation& operation() const { return workload_->operation(); }
  [[nodiscard]] const harness::Problem& problem() const { return workload_->problem(); }
  [[nodiscard]] const harness::Declaration& declaration() const { return declaration_; }
  [[nodiscard]] const harness::CallLayout& layout() const { return layout_; }
  [[nodiscard]] harness::Clock clock() const { return workload_->workload().clock; }
  [[nodiscard]] std::int64_t elements() const;
  /// What a call must read and write.
  [[nodiscard]] std::int64_t moved_bytes() const;
  [[nodiscard]] bool is_in_place() const { return !operation().traits().in_place.empty(); }
  /// Whether the later calls of a sample work on the results of the earlier ones.
  [[nodiscard]] bool reuses_its_results() const { return is_in_place() && clock() != harness::Clock::Cold; }

  [[nodiscard]] harness::Reply plan(const std::string& algorithm) const;

  // These allocate and run the reference when they are first asked.
  const harness::Stage& stage();
  harness::Dataset& data();
  /// The first of other_data, which is kept.
  harness::Dataset& unseen_data();
  /// The workload's own data stands in where the declaration or the reference takes no other.
  harness::Dataset other_data(std::int64_t number);

 private:
  harness::Backend* backend_;
  const harness::Implementation* implementation_;
  const WorkloadData* workload_;
  harness::Declaration declaration_;
  std::optional<std::string> exclusion_;
  harness::CallLayout layout_;
  std::unique_ptr<harness::Stage> stage_;
  std::optional<harness::Dataset> data_;
  std::optional<harness::Dataset> unseen_data_;
};

/// Its functions throw Declined, Faulted or Trick for whatever goes wrong, short of a wrong result.
class Trial {
 public:
  Trial(Rig& rig, std::string algorithm, std::size_t workspace_bytes, harness::Watch watch);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial() = default;

  /// Says that the harness is at work, until the next call.
  void pause() const { watch_({}); }

  /// Puts the inputs in place and poisons the outputs.
  void load(const harness::Dataset& data);
  /// One call on the workload's inputs, for which the reference need not run.
  void call_unjudged();
  /// One call on `data`, with all other work finished before and after it. It then waits so many seconds.
  void call_calmly(const harness::Dataset& data, double patience = 0);
  /// One call on `data`, and its seconds. On the host they leave out any wait for a core.
  double time_call(const harness::Dataset& data, bool may_hold_stream = false);
  /// For calls on the rig's own data, which must be in place.
  Sampler sampler(std::optional<harness::Clock> clock = std::nullopt);

  /// What is wrong with the results of the last call, which was on `data`.
  std::optional<std::string> complaint(harness::Dataset& data);
  /// The same for results that have been looked at before.
  std::optional<std::string> judge(harness::Dataset& data) const;
  void require_right(harness::Dataset& data);
  /// Lets go of the results of the last call, unseen.
  void forget();

  /// What is wrong with a call whose inputs arrive on the stream just before it, and whose outputs are taken
  /// just after it. Work that the stream does not wait for comes too early or too late.
  std::optional<std::string> complaint_in_order(harness::Dataset& data);

 private:
  void prepare();
  void enqueue();
  void throw_unless_ok() const;

  Rig* rig_;
  std::string algorithm_;
  harness::Watch watch_;
  harness::GuardedWorkspace workspace_;
  lockstep_call call_;
  harness::Reply reply_;
};

}  // namespace lockstep::benchmarks
