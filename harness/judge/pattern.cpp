#include "harness/judge/pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <optional>

#include "harness/judge/precision.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

/// A pattern is named only if as many errors at random places would seldom show it.
constexpr double kByChance = 0.02;

std::string axis_name(const std::vector<std::string>& axes, std::size_t axis) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  const bool is_name = axis < axes.size() && !axes[axis].empty() &&
                       std::ranges::all_of(axes[axis], is_word) &&
                       std::isdigit(static_cast<unsigned char>(axes[axis][0])) == 0 &&
                       std::ranges::count(axes, axes[axis]) == 1;
  return is_name ? axes[axis] : fmt::format("axis {}", axis);
}

/// The positions along one axis at which something is wrong.
struct Span {
  std::int64_t first = -1;
  std::int64_t last = -1;
  std::int64_t period = 0;  ///< It divides every distance between them.
  std::int64_t count = 0;
};

Span span_along(const std::vector<bool>& wrong, const Shape& shape, std::size_t axis) {
  const std::int64_t inner = product(std::span(shape).subspan(axis + 1));
  std::vector<bool> hit(static_cast<std::size_t>(shape[axis]));
  for (std::int64_t i = 0; i < std::ssize(wrong); ++i) {
    if (wrong[i]) hit[i / inner % shape[axis]] = true;
  }
  Span span;
  for (std::int64_t position = 0; position < shape[axis]; ++position) {
    if (!hit[position]) continue;
    if (span.count++ == 0) span.first = position;
    span.last = position;
    span.period = std::gcd(span.period, position - span.first);
  }
  return span;
}

/// `line` is "row", "column", or empty.
std::optional<std::string> place_along(const Span& span, std::int64_t extent, std::int64_t errors,
                                       const std::string& name, std::string_view line) {
  const auto is_telling = [&](std::int64_t part, std::int64_t whole) {
    return std::pow(static_cast<double>(part) / static_cast<double>(whole), errors) < kByChance;
  };
  if (span.count == extent) return std::nullopt;
  if (span.count == 1) {
    const bool is_end = span.first == 0 || span.first == extent - 1;
    if (!is_end && errors == 1) return std::nullopt;
    if (!is_end) return fmt::format("only where {} = {}", name, span.first);
    const std::string_view end = span.first == 0 ? "first" : "last";
    return line.empty() ? fmt::format("only where {} = {}, the {}", name, span.first, end)
                        : fmt::format("only the {} {} ({} = {})", end, line, name, span.first);
  }
  if (span.period > 1 && span.count > 2 && is_telling(1, span.period))
    return fmt::format("only where {} % {} = {}", name, span.period, span.first % span.period);
  const bool is_solid = span.count == span.last - span.first + 1;
  const bool from = span.first > 0 && (is_solid || is_telling(extent - span.first, extent));
  const bool until = span.last < extent - 1 && (is_solid || is_telling(span.last + 1, extent));
  if (from && until) return fmt::format("only where {} <= {} < {}", span.first, name, span.last + 1);
  if (from) return fmt::format("only where {} >= {}", name, span.first);
  if (until) return fmt::format("only where {} < {}", name, span.last + 1);
  return std::nullopt;
}

/// Whether some numbers are all the same, next to their distance from a neutral one.
class Agreement {
 public:
  void add(double value) {
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
    count_ += 1;
    is_finite_ &= std::isfinite(value);
  }
  [[nodiscard]] double value() const { return (low_ + high_) / 2; }
  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] bool holds(double neutral, double roundoff) const {
    const double allowed = std::min(std::fabs(value() - neutral), std::fabs(value())) / 256;
    return is_finite_ && high_ - low_ <= allowed + 4 * roundoff * std::fabs(value());
  }

 private:
  double low_ = INFINITY;
  double high_ = -INFINITY;
  std::int64_t count_ = 0;
  bool is_finite_ = true;
};

std::optional<std::string> relation_of(const std::vector<bool>& wrong, const Tensor& actual,
                                       const Tensor& expected) {
  const double roundoff = is_real_float(actual.dtype) ? unit_roundoff(actual.dtype) : 0;
  const std::int64_t cols = actual.cols();
  Agreement factor;
  Agreement offset;
  Agreement due;
  bool rows_agree = true;
  std::int64_t wrong_rows = 0;
  for (std::int64_t first = 0; first < std::ssize(wrong); first += cols) {
    Agreement row_factor;
    for (std::int64_t i = first; i < first + cols; ++i) {
      if (!wrong[i]) continue;
      const double got = to_double(actual.dtype, actual.bits(i));
      const double wanted = to_double(expected.dtype, expected.bits(i));
      factor.add(got / wanted);
      row_factor.add(got / wanted);
      offset.add(got - wanted);
      due.add(wanted);
    }
    if (row_factor.count() == 0) continue;
    wrong_rows += 1;
    rows_agree &= row_factor.holds(1, roundoff);
  }
  if (due.holds(0, 4 * roundoff)) return std::nullopt;  // Equal values fit any relation.
  if (factor.holds(1, roundoff)) return fmt::format("off by a constant factor of {:.6g}", factor.value());
  if (offset.holds(0, roundoff)) return fmt::format("off by a constant {:+.6g}", offset.value());
  if (rows_agree && factor.count() >= 2 * wrong_rows) return "off by one factor in each row";
  return std::nullopt;
}

}  // namespace

std::vector<std::string> places_of(const std::vector<bool>& wrong, const Shape& shape,
                                   const std::vector<std::string>& axes) {
  const std::int64_t errors = std::count(wrong.begin(), wrong.end(), true);
  std::vector<std::string> places;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::string_view line = shape.size() != 2 ? "" : axis == 0 ? "row" : "column";
    if (auto place =
            place_along(span_along(wrong, shape, axis), shape[axis], errors, axis_name(axes, axis), line))
      places.push_back(std::move(*place));
  }
  return places;
}

std::vector<std::string> symptoms_of(const std::vector<bool>& wrong, const Tensor& actual,
                                     const Tensor& expected) {
  const std::uint64_t each_byte = element_mask(actual.dtype) / 0xff;
  std::int64_t errors = 0, unwritten = 0, nans = 0, infinities = 0, zeros = 0;
  bool all_zero = true;
  for (std::int64_t i = 0; i < std::ssize(wrong); ++i) {
    const std::uint64_t bits = actual.bits(i);
    const double value = to_double(actual.dtype, bits);
    all_zero &= value == 0;
    if (!wrong[i]) continue;
    errors += 1;
    unwritten += bits == 0xcd * each_byte || bits == 0x32 * each_byte ? 1 : 0;  // The checker's poison.
    nans += std::isnan(value) ? 1 : 0;
    infinities += std::isinf(value) ? 1 : 0;
    zeros += value == 0 ? 1 : 0;
  }
  if (all_zero) return {"every element is 0"};
  if (unwritten == errors) return {"never written"};
  if (nans == errors) return {"NaN"};
  if (infinities == errors) return {"infinite"};
  if (zeros == errors) return {"0 instead"};

  std::vector<std::string> symptoms;
  // A narrow dtype has so few values that some wrong ones look like poison.
  if (unwritten > (size_of(actual.dtype) < 4 ? errors / 8 : 0))
    symptoms.push_back(fmt::format("{} never written", unwritten));
  if (nans > 0) symptoms.push_back(fmt::format("{} NaN", nans));
  if (infinities > 0) symptoms.push_back(fmt::format("{} infinite", infinities));
  if (auto relation = relation_of(wrong, actual, expected)) symptoms.push_back(std::move(*relation));
  return symptoms;
}

}  // namespace lockstep::harness
