// The worker process's side of worker.h.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "harness/check/checker.h"
#include "harness/worker/channel.h"
#include "harness/worker/check_team.h"
#include "harness/worker/progress.h"
#include "harness/worker/worker.h"

namespace lockstep::harness {

using ImplementationFinder =
    std::function<const lockstep_implementation*(const std::string&, lockstep_backend)>;

class Server {
 public:
  using Handler = std::function<void(Server&, const nlohmann::ordered_json& request)>;

  /// Answers requests to check cases, and those of `other_handlers` by their key, until the channel closes.
  static void serve(const ImplementationFinder& find, const std::map<std::string, Handler>& other_handlers);

  [[nodiscard]] const std::vector<Implementation>& implementations() const { return implementations_; }
  /// Its watch tells the command how long a call on `elements` elements may take.
  [[nodiscard]] CheckContext context(std::int64_t elements, bool may_compile = false);
  void send_result(const nlohmann::ordered_json& result);
  /// After a finding of this kind the process cannot be trusted, and is replaced.
  void note(Fault fault);
  [[nodiscard]] bool is_spent() const { return spent_; }

 private:
  Server() = default;
  void open(const ImplementationFinder& find);
  void check(const nlohmann::ordered_json& request);
  void check_together(const nlohmann::ordered_json& request);
  void state_call(const nlohmann::ordered_json& request);
  /// Tells the command how long the implementation may take to load.
  void watch_loading(const std::string& name) const;
  /// Runs a declared operation's own code, for whose time and crashes the tested code is not to blame.
  void run_definition(const std::function<void()>& call) const;
  [[nodiscard]] double allowed_seconds(std::int64_t elements, bool may_compile) const;
  /// Runs `action`, and reports what it throws. Returns whether it threw nothing.
  bool guarded(const std::function<void()>& action);

  Channel channel_{kWorkerDescriptor};
  Progress progress_{kProgressDescriptor};
  WorkerOptions options_;
  std::unique_ptr<Backend> backend_;
  std::vector<Implementation> implementations_;
  std::optional<CheckTeam> team_;
  bool spent_ = false;
};

}  // namespace lockstep::harness
