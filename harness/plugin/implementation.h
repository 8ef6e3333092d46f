// The harness's side of the plugin interface.
#pragma once

#include <lockstep/plugin.h>

#include <optional>
#include <string>
#include <vector>

#include "harness/model/policy_file.h"

namespace lockstep::harness {

struct Reply {
  lockstep_result result = LOCKSTEP_OK;
  std::size_t workspace_bytes = 0;
  std::string chosen;
  std::string message;
  std::size_t shared_bytes = 0;
  bool by_policy = false;  ///< Whether a policy file made the choice.
  bool launched = false;   ///< From run: the call was accepted, so any failure is that of collecting.
};

class Implementation {
 public:
  explicit Implementation(const lockstep_implementation& table) : table_(&table) {}

  /// From now on "auto" follows these rules, for the operations that they cover. Throws BadInput if they name
  /// an algorithm that the implementation lacks.
  void follow(const PolicyFile& policy);

  [[nodiscard]] std::string name() const { return table_->name; }
  [[nodiscard]] std::vector<std::string> algorithms(const std::string& op) const;
  /// JSON, or empty for the contract.
  [[nodiscard]] std::string declaration(const std::string& op) const;
  [[nodiscard]] Reply plan(const lockstep_call& call) const;
  /// Prepares the call, runs it and collects its results.
  [[nodiscard]] Reply run(const lockstep_call& call) const;
  /// The same in three steps, of which a benchmark times the second.
  [[nodiscard]] Reply prepare(const lockstep_call& call) const;
  [[nodiscard]] Reply launch(const lockstep_call& call) const { return take_step(table_->run, call); }
  [[nodiscard]] Reply collect(const lockstep_call& call) const { return take_step(table_->collect, call); }

 private:
  [[nodiscard]] Reply take_step(decltype(lockstep_implementation::run) step, const lockstep_call& call) const;
  [[nodiscard]] std::vector<std::string> own_algorithms(const std::string& op) const;
  /// The plan of the first rule that applies and is supported, or nothing if the call is not the policy's to
  /// settle.
  [[nodiscard]] std::optional<Reply> plan_by_policy(const lockstep_call& call) const;

  const lockstep_implementation* table_;
  PolicyFile policy_;
};

}  // namespace lockstep::harness
