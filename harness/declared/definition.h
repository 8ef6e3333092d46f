// An operation that a user declares: its description, and the user's code behind it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/judge/judge.h"
#include "harness/model/operation.h"
#include "harness/support/errors.h"

namespace lockstep::harness {

/// The user's code declines a case, or its true answer does not fit the outputs. A check skips the case.
class Discarded : public BadInput {
 public:
  using BadInput::BadInput;
};

/// Only the worker has the code: the command knows the description alone. All floats reach the code as
/// float64, or as an evaluation says, and it may give back any dtype. It throws BadInput if it fails.
struct Definition {
  std::string description;
  /// `due` has the outputs' types, with floats as the inputs have them. It may decline any but the plain
  /// evaluation.
  std::function<std::optional<std::vector<Tensor>>(const Problem&, const std::vector<TensorType>& due,
                                                   const Evaluation&)>
      reference = {};
  std::function<std::optional<std::string>(const Problem&, const std::vector<Tensor>& outputs)> predicate =
      {};
  std::function<std::vector<Tensor>(const Problem&)> prepare = {};
};

/// Puts the operation in the registry, in place of any earlier one that was declared under its name. Throws
/// BadInput.
const Operation& register_declared(Definition definition);

/// `around` runs each call of a definition's code. With it a worker keeps the tested code from being blamed
/// for the time that the call takes, or for its crash.
void wrap_definitions(std::function<void(const std::function<void()>& call)> around);

}  // namespace lockstep::harness
