// Arithmetic and conditions on axes and attributes, written as in Python.
#pragma once

#include <string>
#include <vector>

#include "harness/declared/tokens.h"
#include "harness/model/attributes.h"

namespace lockstep::harness {

class Expression {
 public:
  /// Reads as far as the expression goes. Throws BadInput.
  static Expression read(Tokens& tokens);
  /// The whole text is one expression.
  static Expression parse(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Whether it is one name and nothing more.
  [[nodiscard]] bool is_name() const { return !name_.empty(); }
  /// In order, with repeats.
  [[nodiscard]] std::vector<std::string> names() const;
  /// The parts that "and" joins, or itself.
  [[nodiscard]] std::vector<Expression> conjuncts() const;

  /// Every name must have a number or a flag. A condition gives 1 or 0. Dividing by 0 gives NaN, of which no
  /// comparison holds. Doubles are exact for any size that memory can hold.
  [[nodiscard]] double value(const Attributes& attrs) const;

 private:
  friend class ExpressionReader;

  double (*apply_)(double, double) = nullptr;  ///< To the two operands, if there are any.
  std::vector<Expression> operands_;
  std::string name_;
  double number_ = 0;
  std::string text_;
};

}  // namespace lockstep::harness
