#include "harness/model/registry.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

struct Registry {
  std::vector<std::shared_ptr<const Operation>> owned;
  std::vector<const Operation*> current;
  std::map<const Operation*, Features> features;
};

Registry& registry() {
  static Registry all;
  return all;
}

}  // namespace

void register_operation(std::shared_ptr<const Operation> operation, Features features) {
  Registry& all = registry();
  std::erase(all.current, operation_named(operation->name()));
  all.current.push_back(operation.get());
  all.features[operation.get()] = std::move(features);
  all.owned.push_back(std::move(operation));
}

const std::vector<const Operation*>& all_operations() {
  return registry().current;
}

const Operation* operation_named(std::string_view name) {
  const auto found = std::ranges::find(all_operations(), name, &Operation::name);
  return found != all_operations().end() ? *found : nullptr;
}

const Operation& find_operation(std::string_view name) {
  if (const Operation* operation = operation_named(name)) return *operation;
  std::vector<std::string_view> names;
  for (const Operation* operation : all_operations()) names.emplace_back(operation->name());
  throw BadInput("unknown op \"{}\"; the ops are {}", printable(name), fmt::join(names, ", "));
}

const Features& features_for(std::string_view op) {
  return registry().features.at(&find_operation(op));
}

const std::vector<std::string>& feature_names(std::string_view op) {
  return features_for(op).names;
}

std::optional<std::vector<std::int64_t>> features_of(const lockstep_call& call) {
  return features_for(call.op).of(call);
}

}  // namespace lockstep::harness
