// All that a declared operation says of itself, short of its code. docs/declaring.md has the notation.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/declared/expression.h"
#include "harness/judge/judge.h"
#include "harness/model/declaration.h"
#include "harness/tensor/recipe.h"

namespace lockstep::harness {

/// An input or an output, such as `x: T[rows, cols]`.
struct TensorPattern {
  std::string name;
  std::string dtype_variable = {};  ///< Empty if the dtype is fixed.
  DType dtype = DType::Float32;
  std::vector<Expression> axes = {};
  bool has_any_shape = false;  ///< An output whose shape is whatever the reference returns.
  std::optional<std::pair<double, double>> range = std::nullopt;
  std::optional<Expression> indexed_axis = std::nullopt;

  /// An axis that is no whole number from 0 to 2^48 becomes -1. Any shape becomes an empty one.
  [[nodiscard]] TensorType type(const Attributes& attrs) const;
  /// The least and the greatest of its values, if they are limited.
  [[nodiscard]] std::optional<std::pair<double, double>> bounds(const Attributes& attrs) const;
};

/// Every axis and dtype variable is also an attribute, so that a case or a call states them by name.
struct Signature {
  std::string description;  ///< The JSON that it was read from.
  std::string name;
  std::vector<TensorPattern> inputs;
  std::vector<TensorPattern> outputs;
  std::map<std::size_t, std::size_t> in_place;  ///< As in Traits.
  std::vector<std::string> axes;
  std::vector<std::string> dtype_variables;
  std::vector<AttributeSpec> attributes;
  std::vector<Expression> conditions;
  std::string limits_json;
  Declaration limits;  ///< The operation reads them, since their keys are its own.
  Tolerance tolerance;
  bool has_predicate = false;
  bool prepares = false;

  /// Each reason why the operation does not take these sizes and attributes.
  [[nodiscard]] std::vector<std::string> objections(const Attributes& attrs) const;
  /// Adds the axes and dtype variables that follow from the inputs' types. An axis that does not becomes -1.
  void derive(Attributes& attrs, const std::vector<TensorType>& input_types) const;
};

/// Reads the text of a signature into the inputs, the outputs and in_place. Throws BadInput.
void read_patterns(std::string_view text, Signature& signature);

/// Throws BadInput that names the cause.
Signature parse_description(const std::string& json);

/// Values spread evenly between the bounds.
Recipe uniform_recipe(DType dtype, std::pair<double, double> bounds, std::uint64_t seed);

/// The bounds of integers for which none are declared. Their sums and products seldom overflow.
inline constexpr std::pair<double, double> kUsualIntegers{-100, 100};

}  // namespace lockstep::harness
