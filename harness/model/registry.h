// The operations that this process knows: the built-in ones, and those that the tested code declares.
#pragma once

#include <lockstep/plugin.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/model/operation.h"

namespace lockstep::harness {

/// What a policy's conditions can test of a call.
struct Features {
  std::vector<std::string> names;
  /// For those that follow from others, a C++ expression of these, so that a caller need not work them out.
  std::map<std::string, std::string> formulas;
  /// In the order of the names, or nothing for a call that the contract rejects. It reads no data.
  std::function<std::optional<std::vector<std::int64_t>>(const lockstep_call&)> of;
  /// What lockstep's own kernels would choose for a call of "auto" or "classic". Empty if there are none.
  std::function<std::string(const lockstep_call&)> own_choice = {};
};

/// Not while other threads use the registry. An operation of the same name is replaced, but stays valid.
void register_operation(std::shared_ptr<const Operation> operation, Features features);

/// In the order of their registration.
const std::vector<const Operation*>& all_operations();
/// Null if there is none of this name.
const Operation* operation_named(std::string_view name);
/// Throws BadInput that lists the names.
const Operation& find_operation(std::string_view name);

const Features& features_for(std::string_view op);
const std::vector<std::string>& feature_names(std::string_view op);
std::optional<std::vector<std::int64_t>> features_of(const lockstep_call& call);

}  // namespace lockstep::harness
