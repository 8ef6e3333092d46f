#include "harness/judge/bound.h"

#include <algorithm>
#include <cmath>

#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

// In unit roundoffs. A GPU's quick exp, division and roots are each off by up to 4.
constexpr double kStoredRoundings = 2;
constexpr double kArithmeticRoundings = 16;
constexpr double kRowRoundings = 8;
constexpr double kFloat32Errors = 4;
/// An answer that is off by more is of no use, whatever it was summed in.
constexpr double kLargestDrift = 0.125;
/// Larger inputs are masks, if they reach an exponent at all.
constexpr double kLargestExponent = 8192;

// The steps, in order: quick pairs of probes, one that measures what each input does, and rounds. One probe
// may move an element very little by chance; that all the rounds do so has a chance of about 1e-9.
constexpr int kQuickSteps = 2;
constexpr int kRounds = 16;
constexpr int kRoundsPerFloat32Run = 4;

// Each probe of a large case takes long, so one that is plainly wrong does not get them all.
constexpr std::int64_t kLargeCase = std::int64_t{1} << 20;
constexpr int kRoundsWhenPlain = 4;
constexpr double kPlainExcess = 16;

double finite_or_zero(double value) {
  return std::isfinite(value) ? value : 0;
}

double largest_size(const Tensor& floats) {
  double largest = 0;
  for (std::int64_t i = 0, size = floats.size(); i < size; ++i)
    largest = std::max(largest, finite_or_zero(std::fabs(to_double(floats.dtype, floats.bits(i)))));
  return largest;
}

/// Raises each row's entry to the largest size(element) in that row.
template <class Size>
void raise_rows(std::vector<double>& rows, std::int64_t cols, Size size) {
  const std::int64_t count = std::ssize(rows);
#pragma omp parallel for if (count * cols >= kParallelFrom)
  for (std::int64_t row = 0; row < count; ++row) {
    double largest = rows[row];
    for (std::int64_t i = row * cols; i < (row + 1) * cols; ++i) largest = std::max(largest, size(i));
    rows[row] = largest;
  }
}

}  // namespace

DerivedBound::DerivedBound(const Question& question)
    : question_(question),
      precision_(question),
      probes_(question),
      slack_(question.expected.size()),
      drift_(drift()) {
  for (const Tensor& input : question.inputs) is_large_ |= input.size() >= kLargeCase;
  for (std::size_t output = 0; output < slack_.size(); ++output) {
    const DType dtype = question.output_types[output].dtype;
    const Tensor& expected = question.expected[output];
    if (!is_real_float(dtype) || expected.size() == 0) continue;
    is_large_ |= expected.size() >= kLargeCase;
    Slack& slack = slack_[output];
    slack.rounding = unit_roundoff(dtype);
    slack.floor = std::max(smallest_subnormal(dtype) / (is_float8(dtype) ? 2 : 1), precision_.negligible);
    slack.cols = expected.cols();
    slack.of_row.resize(static_cast<std::size_t>(expected.rows()));
    const double largest = largest_value(dtype);
    raise_rows(slack.of_row, slack.cols, [&](std::int64_t i) {
      const double size = std::fabs(expected.data<double>()[i]);
      return size <= largest ? kRowRoundings * precision_.arithmetic * size : 0;
    });
  }
}

double DerivedBound::at(std::size_t output, std::int64_t element) const {
  const Slack& slack = slack_[output];
  const double size = std::fabs(question_.expected[output].data<double>()[element]);
  return (slack.rounding + drift_ + exponent_) * size + slack.floor + underflow_ +
         slack.of_row[element / slack.cols] + (slack.of_element.empty() ? 0 : slack.of_element[element]);
}

// A sum's error grows with its length, not with the root of it: equal terms all round the same way, and
// tensor cores always round down.
double DerivedBound::drift() const {
  return std::min(kStoredRoundings * precision_.storage + kArithmeticRoundings * precision_.arithmetic +
                      terms_ / 2 * precision_.accumulator,
                  kLargestDrift);
}

bool DerivedBound::widen(double excess) {
  const int round = steps_ - kQuickSteps - 1;
  const bool is_plain = is_large_ && round >= kRoundsWhenPlain && excess > kPlainExcess;
  if (round == kRounds || is_plain) return false;
  const auto seed = static_cast<std::uint64_t>(steps_++);
  if (round == -1) {
    measure_inputs();
  } else {
    measure_spread(seed, round >= 0);
  }
  if (round >= 0 && round % kRoundsPerFloat32Run == 1)
    measure_float32_error({.share = round == 1 ? 0 : 0x1p-10, .seed = seed, .by_value = true});
  return true;
}

void DerivedBound::measure_inputs() {
  for (std::size_t input = 0; input < question_.inputs.size(); ++input) {
    const Tensor& tensor = question_.inputs[input];
    if (!is_real_float(tensor.dtype)) continue;
    const double terms = probes_.terms_from(input);
    terms_ = std::max(terms_, terms);
    const double largest = largest_size(tensor);
    if (probes_.is_weighted(input)) {
      // A weight that underflows in float16 still had a large value to multiply.
      underflow_ = std::max(underflow_, precision_.underflow * terms * largest);
    } else {
      // It may stand in an exponent, as in exp(x - logsumexp(x)), where an absolute error becomes a relative
      // one.
      exponent_ = std::max(exponent_, 2 * precision_.arithmetic * std::min(largest, kLargestExponent));
    }
  }
  drift_ = drift();
}

// It shows cancellation inside a reference that cannot be nudged. An overflow excuses nothing.
void DerivedBound::measure_float32_error(const Nudge& nudge) {
  const std::optional<Probes::BothPrecisions> both = probes_.in_both_precisions(nudge);
  const double scale = kFloat32Errors * precision_.arithmetic / unit_roundoff(DType::Float32);
  for (std::size_t output = 0; both && output < slack_.size(); ++output) {
    raise_rows(slack_[output].of_row, slack_[output].cols, [&](std::int64_t i) {
      const double error = both->narrow[output].data<double>()[i] - both->wide[output].data<double>()[i];
      return scale * finite_or_zero(std::fabs(error));
    });
  }
}

// The nudges have their true size and go both ways, so that one of them crosses any step that is near.
void DerivedBound::measure_spread(std::uint64_t seed, bool with_intermediates) {
  for (const double share : {2 * drift_, -2 * drift_}) {
    const std::optional<Tensors> moved = probes_.nudged(
        {.share = share, .seed = seed, .by_value = seed % 3 == 2}, with_intermediates ? drift_ : 0);
    for (std::size_t output = 0; moved && output < slack_.size(); ++output) {
      if (slack_[output].of_row.empty()) continue;
      const std::int64_t size = question_.expected[output].size();
      const double* before = question_.expected[output].data<double>();
      const double* after = (*moved)[output].data<double>();
      std::vector<double>& spread = slack_[output].of_element;
      spread.resize(static_cast<std::size_t>(size));
#pragma omp parallel for if (size >= kParallelFrom)
      for (std::int64_t i = 0; i < size; ++i)
        spread[i] = std::max(spread[i], finite_or_zero(std::fabs(after[i] - before[i])));
    }
  }
}

}  // namespace lockstep::harness
