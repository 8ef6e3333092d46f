#include "harness/declared/expression.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <map>

namespace lockstep::harness {
namespace {

enum Level { kOr, kAnd, kComparison, kSum, kProduct, kOperand, kFunction };

struct Operator {
  Level level;
  double (*apply)(double, double);
};

double truth(bool holds) {
  return holds ? 1 : 0;
}
double quotient(double a, double b) {
  return b == 0 ? NAN : a / b;
}
double either(double a, double b) {
  return truth(std::fabs(a) > 0 || std::fabs(b) > 0);
}
double both(double a, double b) {
  return truth(std::fabs(a) > 0 && std::fabs(b) > 0);
}

const std::map<std::string_view, Operator>& operators() {
  static const std::map<std::string_view, Operator> all{
      {"or", {kOr, either}},
      {"||", {kOr, either}},
      {"and", {kAnd, both}},
      {"&&", {kAnd, both}},
      {"<", {kComparison, [](double a, double b) { return truth(a < b); }}},
      {"<=", {kComparison, [](double a, double b) { return truth(a <= b); }}},
      {">", {kComparison, [](double a, double b) { return truth(a > b); }}},
      {">=", {kComparison, [](double a, double b) { return truth(a >= b); }}},
      {"==", {kComparison, [](double a, double b) { return truth(a == b); }}},
      {"!=", {kComparison, [](double a, double b) { return truth(a < b || a > b); }}},
      {"+", {kSum, [](double a, double b) { return a + b; }}},
      {"-", {kSum, [](double a, double b) { return a - b; }}},
      {"*", {kProduct, [](double a, double b) { return a * b; }}},
      {"/", {kProduct, quotient}},
      {"//", {kProduct, [](double a, double b) { return std::floor(quotient(a, b)); }}},
      {"%", {kProduct, [](double a, double b) { return a - b * std::floor(quotient(a, b)); }}},
      {"min", {kFunction, [](double a, double b) { return std::min(a, b); }}},
      {"max", {kFunction, [](double a, double b) { return std::max(a, b); }}}};
  return all;
}

}  // namespace

class ExpressionReader {
 public:
  explicit ExpressionReader(Tokens& tokens) : tokens_(&tokens) {}

  Expression read(Level level) {
    const std::size_t start = tokens_->position();
    if (level == kOperand) return operand();
    if (level == kComparison && (tokens_->take("not") || tokens_->take("!")))
      return joined("==", {}, read(kComparison), start);
    const auto inner = static_cast<Level>(level + 1);
    Expression whole = read(inner);
    for (Expression last; is_next(level);) {
      const std::string symbol = tokens_->take_any();
      const Expression next = read(inner);
      // As in Python, a < b < c holds if both comparisons do.
      const bool chains = level == kComparison && !last.text_.empty();
      whole = chains ? joined("and", whole, joined(symbol, last, next, start), start)
                     : joined(symbol, whole, next, start);
      last = next;
    }
    return whole;
  }

 private:
  [[nodiscard]] bool is_next(Level level) const {
    const auto found = operators().find(tokens_->peek());
    return found != operators().end() && found->second.level == level;
  }

  [[nodiscard]] Expression joined(std::string_view symbol, const Expression& left, const Expression& right,
                                  std::size_t start) const {
    Expression whole;
    whole.apply_ = operators().at(symbol).apply;
    whole.operands_ = {left, right};
    whole.text_ = tokens_->text_from(start);
    return whole;
  }

  Expression operand() {
    const std::size_t start = tokens_->position();
    if (tokens_->take("-")) return joined("-", {}, operand(), start);
    if (tokens_->take("(")) {
      Expression inner = read(kOr);
      tokens_->expect(")");
      return inner;
    }
    if (is_next(kFunction) && tokens_->peek(1) == "(") {
      const std::string function = tokens_->take_any();
      tokens_->expect("(");
      const Expression first = read(kOr);
      tokens_->expect(",");
      const Expression second = read(kOr);
      tokens_->expect(")");
      return joined(function, first, second, start);
    }
    Expression leaf;
    if (!tokens_->at_end() && std::isdigit(static_cast<unsigned char>(tokens_->peek()[0])) != 0) {
      leaf.text_ = tokens_->take_any();
      leaf.number_ = std::strtod(leaf.text_.c_str(), nullptr);
    } else {
      leaf.text_ = leaf.name_ = tokens_->take_name("a name or a number");
    }
    return leaf;
  }

  Tokens* tokens_;
};

Expression Expression::read(Tokens& tokens) {
  return ExpressionReader(tokens).read(kOr);
}

Expression Expression::parse(std::string_view text) {
  Tokens tokens(text);
  Expression whole = read(tokens);
  if (!tokens.at_end()) tokens.fail("an operator");
  return whole;
}

std::vector<std::string> Expression::names() const {
  if (is_name()) return {name_};
  std::vector<std::string> all;
  for (const Expression& operand : operands_) std::ranges::move(operand.names(), std::back_inserter(all));
  return all;
}

std::vector<Expression> Expression::conjuncts() const {
  if (apply_ != both) return {*this};
  std::vector<Expression> all = operands_[0].conjuncts();
  std::ranges::move(operands_[1].conjuncts(), std::back_inserter(all));
  return all;
}

double Expression::value(const Attributes& attrs) const {
  if (apply_ != nullptr) return apply_(operands_[0].value(attrs), operands_[1].value(attrs));
  if (name_.empty()) return number_;
  const AttributeValue& held = attrs.at(name_);
  if (const auto* real = std::get_if<double>(&held)) return *real;
  if (const auto* flag = std::get_if<bool>(&held)) return truth(*flag);
  return static_cast<double>(std::get<std::int64_t>(held));
}

}  // namespace lockstep::harness
