// The harness's side of the plugin interface.
#pragma once

#include <lockstep/plugin.h>

#include <string>
#include <vector>

namespace lockstep::harness {

struct Reply {
  lockstep_result result = LOCKSTEP_OK;
  std::size_t workspace_bytes = 0;
  std::string chosen;
  std::string message;
};

class Implementation {
 public:
  explicit Implementation(const lockstep_implementation& table) : table_(&table) {}

  [[nodiscard]] std::string name() const { return table_->name; }
  [[nodiscard]] std::vector<std::string> algorithms(const std::string& op) const;
  /// JSON, or empty for the contract.
  [[nodiscard]] std::string declaration(const std::string& op) const;
  [[nodiscard]] Reply plan(const lockstep_call& call) const;
  [[nodiscard]] Reply run(const lockstep_call& call) const;

 private:
  const lockstep_implementation* table_;
};

/// `name` is "lockstep" or the path of a plugin. Returns null if it exists but lacks this
/// backend, and throws BadInput if it does not exist.
const lockstep_implementation* find_implementation(const std::string& name, lockstep_backend backend);

}  // namespace lockstep::harness
