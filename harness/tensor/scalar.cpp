#include "harness/tensor/scalar.h"

#include <fmt/format.h>

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cfenv>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

constexpr std::uint64_t infinity_bits(DType dtype) {
  if (is_float8(dtype)) return 0x7c;  // Of E5M2. E4M3FN has none.
  if (dtype == DType::Float16) return 0x7c00;
  if (dtype == DType::BFloat16) return 0x7f80;
  return dtype == DType::Float32 ? 0x7f800000 : 0x7ff0000000000000;
}

constexpr std::uint64_t mantissa_mask(DType dtype) {
  return sign_bit(dtype) - 1 - infinity_bits(dtype);
}
constexpr std::uint64_t quiet_nan_bits(DType dtype) {
  if (dtype == DType::Float8E4M3FN) return 0x7f;
  return infinity_bits(dtype) | (mantissa_mask(dtype) + 1) / 2;
}

double float8_value(DType dtype, std::uint64_t bits) {
  if (dtype == DType::Float8E5M2) return to_double(DType::Float16, bits << 8);
  const int exponent = static_cast<int>(bits >> 3 & 15);
  const auto mantissa = static_cast<double>(bits & 7);
  const double size = (bits & 0x7f) == 0x7f
                          ? NAN
                          : std::ldexp(exponent == 0 ? mantissa : 8 + mantissa, std::max(exponent, 1) - 10);
  return (bits & 0x80) != 0 ? -size : size;
}

/// What overflows becomes infinite, or NaN where there is no infinity.
std::uint64_t nearest_float8(DType dtype, double value) {
  const bool is_e5m2 = dtype == DType::Float8E5M2;
  const int mantissa_bits = is_e5m2 ? 2 : 3;
  const int least_exponent = is_e5m2 ? -14 : -6;
  const std::uint64_t sign = std::signbit(value) ? 0x80 : 0;
  if (std::isnan(value)) return sign | quiet_nan_bits(dtype);
  const double size = std::min(std::fabs(value), 0x1p17);
  const int exponent = std::max(std::ilogb(size), least_exponent);
  const auto steps = static_cast<int>(std::nearbyint(std::ldexp(size, mantissa_bits - exponent)));
  const int bits = ((exponent - least_exponent) << mantissa_bits) + steps;
  return sign | static_cast<std::uint64_t>(std::min(bits, is_e5m2 ? 0x7c : 0x7f));
}

// An inexact value that is rounded to the odd neighbour can be rounded again, to a narrower type, with the
// same result as one rounding.
float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value) || (std::bit_cast<std::uint32_t>(nearest) & 1) != 0)
    return nearest;
  return std::nextafter(nearest, value > nearest ? INFINITY : -INFINITY);
}

double round_to_odd(const std::string& decimal) {
  std::fesetround(FE_DOWNWARD);
  const double below = std::strtod(decimal.c_str(), nullptr);
  std::fesetround(FE_UPWARD);
  const double above = std::strtod(decimal.c_str(), nullptr);
  std::fesetround(FE_TONEAREST);
  return (std::bit_cast<std::uint64_t>(below) & 1) != 0 ? below : above;
}

long double lowest_integer(DType dtype) {
  return is_signed_integer(dtype) ? -static_cast<long double>(sign_bit(dtype)) : 0;
}

std::uint64_t integer_bits(DType dtype, long double value) {
  const auto magnitude = static_cast<std::uint64_t>(std::fabs(value));
  return (value < 0 ? 0 - magnitude : magnitude) & element_mask(dtype);
}

[[noreturn]] void outside(DType dtype, std::string_view text) {
  throw BadInput("{} is not a value of {}", printable(text, 60), name_of(dtype));
}

std::uint64_t parse_float(DType dtype, const std::string& text) {
  const std::uint64_t sign = text.starts_with('-') ? sign_bit(dtype) : 0;
  if (text == "nan" || text == "-nan") return sign | quiet_nan_bits(dtype);
  if ((text == "inf" || text == "-inf") && dtype != DType::Float8E4M3FN) return sign | infinity_bits(dtype);
  if (text.starts_with("0x")) {
    std::uint64_t bits = 0;
    const auto [end, error] = std::from_chars(text.data() + 2, text.data() + text.size(), bits, 16);
    if (error != std::errc{} || *end != '\0' || bits > element_mask(dtype)) outside(dtype, text);
    return bits;
  }
  char* end = nullptr;
  const double nearest = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !std::isfinite(nearest)) outside(dtype, text);
  const std::uint64_t bits = nearest_bits(dtype, dtype == DType::Float64 ? nearest : round_to_odd(text));
  if (!std::isfinite(to_double(dtype, bits))) outside(dtype, text);
  return bits;
}

}  // namespace

std::uint64_t nearest_bits(DType dtype, double value) {
  switch (dtype) {
    case DType::Float8E4M3FN:
    case DType::Float8E5M2:
      return nearest_float8(dtype, value);
    case DType::Float16:
      return Eigen::numext::bit_cast<std::uint16_t>(Eigen::half(round_to_odd(value)));
    case DType::BFloat16:
      return Eigen::numext::bit_cast<std::uint16_t>(Eigen::bfloat16(round_to_odd(value)));
    case DType::Float32:
      return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    case DType::Float64:
      return std::bit_cast<std::uint64_t>(value);
    default:
      if (std::isnan(value)) return 0;
      return integer_bits(
          dtype, std::clamp<long double>(std::nearbyint(value), lowest_integer(dtype), highest_bits(dtype)));
  }
}

double to_double(DType dtype, std::uint64_t bits) {
  switch (dtype) {
    case DType::Float8E4M3FN:
    case DType::Float8E5M2:
      return float8_value(dtype, bits);
    case DType::Float16:
      return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(static_cast<std::uint16_t>(bits)));
    case DType::BFloat16:
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    case DType::Float32:
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case DType::Float64:
      return std::bit_cast<double>(bits);
    default:
      return static_cast<double>(lowest_integer(dtype) + static_cast<long double>(ordinal_of(dtype, bits)));
  }
}

double largest_value(DType dtype) {
  if (dtype == DType::Float8E4M3FN) return 448;
  return to_double(dtype, is_real_float(dtype) ? infinity_bits(dtype) - 1 : highest_bits(dtype));
}

std::uint64_t lowest_bits(DType dtype) {
  return bits_at_ordinal(dtype, 0);
}

std::uint64_t highest_bits(DType dtype) {
  if (dtype == DType::Bool) return 1;
  return is_real_float(dtype) ? quiet_nan_bits(dtype) : bits_at_ordinal(dtype, element_mask(dtype));
}

std::uint64_t ordinal_of(DType dtype, std::uint64_t bits) {
  if (!is_real_float(dtype)) return is_signed_integer(dtype) ? bits ^ sign_bit(dtype) : bits;
  const std::uint64_t flipped = (bits & sign_bit(dtype)) != 0 ? ~bits : bits | sign_bit(dtype);
  return (flipped - mantissa_mask(dtype)) & element_mask(dtype);  // Negative NaNs wrap round to the top.
}

std::uint64_t bits_at_ordinal(DType dtype, std::uint64_t ordinal) {
  if (!is_real_float(dtype))
    return (is_signed_integer(dtype) ? ordinal ^ sign_bit(dtype) : ordinal) & element_mask(dtype);
  const std::uint64_t flipped = ordinal + mantissa_mask(dtype);
  return ((flipped & sign_bit(dtype)) != 0 ? flipped ^ sign_bit(dtype) : ~flipped) & element_mask(dtype);
}

std::uint64_t parse_scalar(DType dtype, const std::string& text) {
  if (is_real_float(dtype)) return parse_float(dtype, text);
  char* end = nullptr;
  const long double value = std::strtold(text.c_str(), &end);  // Exact for every 64-bit integer.
  const bool in_range =
      value >= lowest_integer(dtype) && value <= static_cast<long double>(highest_bits(dtype));
  if (text.empty() || *end != '\0' || !in_range || value != std::floor(value)) outside(dtype, text);
  return integer_bits(dtype, value);
}

std::string scalar_text(DType dtype, std::uint64_t bits) {
  if (!is_real_float(dtype)) {
    const bool negative = is_signed_integer(dtype) && (bits & sign_bit(dtype)) != 0;
    return negative ? "-" + std::to_string((0 - bits) & element_mask(dtype)) : std::to_string(bits);
  }
  const double value = to_double(dtype, bits);
  if (std::isnan(value)) {
    if (bits == quiet_nan_bits(dtype)) return "nan";
    return bits == (sign_bit(dtype) | quiet_nan_bits(dtype)) ? "-nan" : fmt::format("{:#x}", bits);
  }
  return dtype == DType::Float64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
}

}  // namespace lockstep::harness
