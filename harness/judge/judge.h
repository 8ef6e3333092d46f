// Decides whether the outputs of a declared operation are right.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/tensor/tensor.h"

namespace lockstep::harness {

/// How the reference is run.
struct Evaluation {
  DType floats = DType::Float64;  ///< Or Float32. Float inputs come in it, and float outputs go back in it.
  /// If not 0, each intermediate result is moved by about this share of itself, at random from the seed.
  double nudge = 0;
  std::uint64_t seed = 0;
};

/// Returns nothing if it cannot be run that way, as when its intermediates are hidden. The plain evaluation
/// in float64 always has a result, or throws BadInput. Outputs have their declared shapes; those that are no
/// floats have their declared dtypes too.
using Reference = std::function<std::optional<std::vector<Tensor>>(const std::vector<Tensor>& inputs,
                                                                   const Evaluation& evaluation)>;

/// Integers are always exact. This is for floats.
struct Tolerance {
  enum class Kind { Derived, Exact, Given };

  Kind kind = Kind::Derived;
  double rtol = 0;  ///< Given: |out - y| <= atol + rtol * |y|.
  double atol = 0;
  bool tf32 = false;                   ///< Derived: float32 operands may be rounded to 10 bits.
  DType accumulator = DType::Float32;  ///< Derived: what sums and intermediates may be held in.
};

/// One problem of a declared operation.
struct Question {
  std::vector<Tensor> inputs;  ///< In their declared dtypes.
  std::vector<TensorType> output_types;
  std::vector<std::string> output_names;              ///< Such as "output 0".
  std::vector<std::vector<std::string>> output_axes;  ///< As the signature writes them, or empty.
  Reference reference;
  std::vector<Tensor> expected;  ///< What that gave for the plain evaluation.
  Tolerance tolerance;
};

/// The result says what is wrong with outputs, if anything is. It may be asked more than once.
std::function<std::optional<std::string>(const std::vector<Tensor>& outputs)> judge_for(Question question);

}  // namespace lockstep::harness
