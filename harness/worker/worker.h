// Tested code runs in a worker process, so that a crash, a hang or a poisoned CUDA context is a finding and
// not the end of the run. This is the command's side; server.h is the worker's.
#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "harness/backend/backend.h"
#include "harness/check/verdict.h"
#include "harness/model/case.h"

namespace lockstep::harness {

class Process;

struct WorkerOptions {
  std::string backend;  ///< "cuda", "host", "ptx", or empty for the GPU where there is one.
  std::vector<std::string> implementations = {"lockstep"};
  /// A tool of compute-sanitizer to run the GPU's worker under. Any value also isolates the buffers.
  std::string sanitizer = {};
  /// Seconds after which a call counts as hung; 0 allows for the size of the case.
  double timeout = 0;
  /// The text of a policy file, or empty.
  std::string policy = {};
  /// For an implementation that is a file of CUDA.
  std::vector<std::string> nvcc_flags = {};
};

struct ImplementationInfo {
  std::string name;
  std::map<std::string, std::vector<std::string>> algorithms;  ///< By operation.
  std::map<std::string, std::string> declarations;             ///< By operation, as JSON.

  [[nodiscard]] std::vector<std::string> select(const std::string& op, const std::string& wanted) const;
};

/// The words that put a program under a tool of compute-sanitizer, which then leaves out the harness's own
/// kernels.
std::vector<std::string> sanitizer_command(const std::string& tool);

class Worker {
 public:
  /// `program` is the words that start the lockstep command. Throws BadInput or MachineFailure if the worker
  /// cannot start.
  Worker(std::vector<std::string> program, WorkerOptions options);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  [[nodiscard]] const DeviceInfo& device() const { return device_; }
  [[nodiscard]] const std::vector<ImplementationInfo>& implementations() const { return implementations_; }

  [[nodiscard]] bool runs_under_sanitizer() const;

  /// With the first implementation. Throws BadInput if the case cannot be run at all.
  Verdict check(const Case& test_case, const std::string& declaration);

  struct Job {
    std::string line;  ///< The formatted case.
    std::string declaration;
    bool is_long = false;  ///< Whether check_together lets several threads share its algorithms.
  };

  /// The same for a job. `meanwhile` is called while the worker is at it.
  Verdict check_job(const Job& job, const std::function<void()>& meanwhile);

  /// Checks cases on several threads at once. On a GPU they must not ask for the checks of streams. One fault
  /// can then spoil other verdicts, so after any finding only checking them one by one tells which case it
  /// was.
  std::vector<Verdict> check_together(const std::vector<Job>& jobs, const std::function<void()>& meanwhile);

  /// The latest jobs that the last process was given, in their order. Tested code may remember them.
  [[nodiscard]] const std::deque<Job>& history() const { return history_; }
  [[nodiscard]] bool is_running() const { return process_ != nullptr; }
  /// The next request goes to a new process.
  void restart();

  /// As case_of_call of check/call_inputs.h. Only a worker can run the hooks of a user's operation.
  Case case_of_call(const Case& test_case, const std::string& declaration, std::int64_t call,
                    const std::filesystem::path& stem);

  /// Sends a request, and passes each result to `receive`. If the worker dies or hangs, returns that as a
  /// finding; the next request starts another.
  std::optional<Finding> request(const nlohmann::ordered_json& message,
                                 const std::function<void(const nlohmann::ordered_json&)>& receive,
                                 const std::function<void()>& meanwhile = {});

  /// Scales the time after which a call counts as hung, until it is set again.
  void set_patience(double factor) { patience_ = factor; }

  /// How long its processes have waited for a core.
  [[nodiscard]] double queued_seconds() const;

  /// Ends the worker, which is when sanitizers give their last word. Returns a complaint, if there is one.
  std::optional<Finding> finish();

 private:
  void start();
  [[nodiscard]] std::vector<std::string> command() const;
  void remember(const Job& job);
  /// Returns how the process ended, as Process::stop.
  std::string stop(double seconds);

  std::vector<std::string> program_;
  WorkerOptions options_;
  std::unique_ptr<Process> process_;
  std::deque<Job> history_;
  double queued_before_ = 0;
  double patience_ = 1;
  DeviceInfo device_;
  std::vector<ImplementationInfo> implementations_;
};

}  // namespace lockstep::harness
