#include "harness/judge/judge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "harness/judge/bound.h"
#include "harness/judge/pattern.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

/// The exponential of anything lower is 0 in float64, so a reference cannot tell it from the logarithm of 0.
constexpr double kLogOfNothing = -745;

std::string position_text(const Shape& shape, std::int64_t element) {
  Shape position = shape;
  for (std::size_t axis = shape.size(); axis-- > 0; element /= shape[axis])
    position[axis] = element % shape[axis];
  return fmt::format("[{}]", fmt::join(position, ","));
}

bool has_nan(const Tensor& tensor) {
  for (std::int64_t i = 0, size = is_real_float(tensor.dtype) ? tensor.size() : 0; i < size; ++i) {
    if (std::isnan(to_double(tensor.dtype, tensor.bits(i)))) return true;
  }
  return false;
}

/// One output of a kernel, beside the reference's.
class Comparison {
 public:
  Comparison(const Question& question, std::size_t output, const Tensor& actual, const DerivedBound* derived)
      : question_(question),
        output_(output),
        actual_(actual),
        expected_(question.expected[output]),
        derived_(derived),
        is_exact_(!is_real_float(actual.dtype) || question.tolerance.kind == Tolerance::Kind::Exact),
        largest_(largest_value(actual.dtype)) {
    if (is_exact_) return;
    got_nan_ = has_nan(expected_) && std::ranges::any_of(question.inputs, has_nan);
    overflows_ =
        std::ranges::any_of(std::span(expected_.data<double>(), static_cast<std::size_t>(expected_.size())),
                            [&](double due) { return std::fabs(due) > largest_ && due != -INFINITY; });
  }

  /// The element's error over its bound. It is infinite where no bound would help.
  [[nodiscard]] double excess(std::int64_t element) const {
    const double error = error_at(element);
    if (error == 0 || std::isinf(error)) return error;
    return std::min(error / bound_at(element), std::numeric_limits<double>::max());
  }

  [[nodiscard]] std::string complaint() const {
    std::vector<bool> wrong(static_cast<std::size_t>(actual_.size()));
    std::int64_t errors = 0;
    std::int64_t worst = 0;
    double worst_excess = 0;
    for (std::int64_t i = 0; i < std::ssize(wrong); ++i) {
      const double over = excess(i);
      if (over <= 1) continue;
      wrong[i] = true;
      errors += 1;
      if (over > worst_excess) std::tie(worst, worst_excess) = std::pair(i, over);
    }
    std::string text = fmt::format("{} at {}: got {}, expected {}", question_.output_names[output_],
                                   position_text(actual_.shape, worst), got_text(worst), due_text(worst));
    const bool is_named = output_ < question_.output_axes.size();
    std::vector<std::string> pattern = places_of(
        wrong, actual_.shape, is_named ? question_.output_axes[output_] : std::vector<std::string>{});
    std::ranges::move(symptoms_of(wrong, actual_, expected_), std::back_inserter(pattern));
    text += fmt::format("\n{} of {} {} wrong", errors, wrong.size(), errors == 1 ? "is" : "are");
    return pattern.empty() ? text : fmt::format("{}: {}", text, fmt::join(pattern, "; "));
  }

 private:
  [[nodiscard]] double error_at(std::int64_t element) const {
    const DType dtype = actual_.dtype;
    if (!is_real_float(dtype)) return actual_.bits(element) == expected_.bits(element) ? 0 : INFINITY;
    const double got = to_double(dtype, actual_.bits(element));
    const double due = expected_.data<double>()[element];
    if (is_exact_) {
      if (std::isfinite(due) && std::fabs(due) > largest_) return 0;
      const double rounded = to_double(dtype, nearest_bits(dtype, due));
      return got == rounded || (std::isnan(got) && std::isnan(rounded)) ? 0 : INFINITY;
    }
    // What overflows in one element may be carried into the next, as in a cumulative product.
    if (!std::isfinite(got) && overflows_) return 0;
    if (due == -INFINITY) return got <= kLogOfNothing || dtype == DType::Float8E4M3FN ? 0 : INFINITY;
    // A NaN that an input brought must not get lost. One that the reference made, as by 0 / 0, says nothing.
    if (std::isnan(due) && !std::isnan(got) && got_nan_) return INFINITY;
    if (!(std::fabs(due) <= largest_)) return 0;
    if (std::isnan(got)) return INFINITY;
    return std::fabs(std::clamp(got, -largest_, largest_) - due);
  }

  [[nodiscard]] double bound_at(std::int64_t element) const {
    if (derived_ != nullptr) return derived_->at(output_, element);
    return question_.tolerance.atol + question_.tolerance.rtol * std::fabs(expected_.data<double>()[element]);
  }

  /// All NaNs are alike here, so their bits say nothing.
  [[nodiscard]] std::string got_text(std::int64_t element) const {
    const std::uint64_t bits = actual_.bits(element);
    return std::isnan(to_double(actual_.dtype, bits)) ? "nan" : scalar_text(actual_.dtype, bits);
  }

  [[nodiscard]] std::string due_text(std::int64_t element) const {
    const DType dtype = actual_.dtype;
    if (!is_real_float(dtype)) return scalar_text(dtype, expected_.bits(element));
    const double due = expected_.data<double>()[element];
    if (is_exact_) return scalar_text(dtype, nearest_bits(dtype, due));
    const int digits = dtype == DType::Float64 ? 17 : dtype == DType::Float32 ? 9 : 6;
    if (std::isinf(error_at(element))) return fmt::format("{:.{}g}", due, digits);
    return fmt::format("{:.{}g} within {:.2g}", due, digits, bound_at(element));
  }

  const Question& question_;
  std::size_t output_;
  const Tensor& actual_;
  const Tensor& expected_;
  const DerivedBound* derived_;
  bool is_exact_;
  double largest_;
  bool got_nan_ = false;
  bool overflows_ = false;  ///< Some true answer does not fit the dtype.
};

class Judgement {
 public:
  explicit Judgement(Question question) : question_(std::move(question)) {}

  std::optional<std::string> of(const std::vector<Tensor>& outputs) {
    if (question_.tolerance.kind == Tolerance::Kind::Derived && !derived_) derived_.emplace(question_);
    for (std::size_t output = 0; output < outputs.size(); ++output) {
      const Tensor& actual = outputs[output];
      const TensorType due{question_.output_types[output].dtype, question_.expected[output].shape};
      if (actual.type() != due) {
        return fmt::format("{}: got {}, expected {}", question_.output_names[output], to_string(actual),
                           to_string(due));
      }
      const Comparison comparison(question_, output, actual, derived_ ? &*derived_ : nullptr);
      for (std::int64_t i = 0, size = actual.size(); i < size; ++i) {
        if (!passes(comparison, i)) return comparison.complaint();
      }
    }
    return std::nullopt;
  }

 private:
  bool passes(const Comparison& comparison, std::int64_t element) {
    for (double excess = 0; (excess = comparison.excess(element)) > 1;) {
      if (!derived_ || std::isinf(excess) || !derived_->widen(excess)) return false;
    }
    return true;
  }

  Question question_;
  std::optional<DerivedBound> derived_;  ///< Refers to the question, and keeps what it learnt between calls.
};

}  // namespace

std::function<std::optional<std::string>(const std::vector<Tensor>& outputs)> judge_for(Question question) {
  return [judgement = std::make_shared<Judgement>(std::move(question))](const std::vector<Tensor>& outputs) {
    return judgement->of(outputs);
  };
}

}  // namespace lockstep::harness
