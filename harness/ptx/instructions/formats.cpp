#include "harness/ptx/instructions/formats.h"

#include <algorithm>
#include <cfenv>
#include <cmath>

#include "harness/ptx/instructions/lanewise.h"

namespace lockstep::ptx {
namespace {

struct Format {
  unsigned exponent;
  unsigned fraction;

  [[nodiscard]] int least_exponent() const { return 2 - (1 << (exponent - 1)); }
  [[nodiscard]] U64 sign() const { return U64{1} << (exponent + fraction); }
  [[nodiscard]] U64 infinity() const { return low_bits(exponent) << fraction; }
};

constexpr unsigned kTensorFloatPadding = 13;

Format format_of(Type type) {
  switch (type.kind) {
    case Type::BFloat:
      return {8, 7};
    case Type::TensorFloat:
      return {8, 10};
    case Type::E4M3:
      return {4, 3};
    case Type::E5M2:
      return {5, 2};
    default:
      return type.bits == 16 ? Format{5, 10} : type.bits == 32 ? Format{8, 23} : Format{11, 52};
  }
}

bool rounds_away(Rounding rounding, bool is_negative, U64 kept, U64 lost, U64 half) {
  switch (rounding) {
    case Rounding::Nearest:
      return lost > half || (lost == half && kept % 2 == 1);
    case Rounding::Away:
      return lost >= half;
    case Rounding::Zero:
      return false;
    default:
      return lost != 0 && is_negative == (rounding == Rounding::Down);
  }
}

}  // namespace

double widen(U64 bits, Type type) {
  if (type.bits == 64) return from_bits<double>(bits);
  if (type.bits == 32)
    return from_bits<float>(type.kind == Type::TensorFloat ? bits & ~low_bits(kTensorFloatPadding) : bits);
  if (type.kind == Type::BFloat) return from_bits<float>(bits << 16);
  const Format format = format_of(type);
  const U64 size = bits & (format.sign() - 1);
  double value = 0;
  if (size >= (type.kind == Type::E4M3 ? format.sign() - 1 : format.infinity())) {
    value = size == format.infinity() ? INFINITY : NAN;
  } else {
    const U64 exponent = std::max<U64>(size >> format.fraction, 1) - 1;
    const auto unit = from_bits<double>(
        (exponent + 1023 - format.fraction + static_cast<U64>(format.least_exponent())) << 52);
    value = static_cast<double>(static_cast<S64>(size - (exponent << format.fraction))) * unit;
  }
  return (bits & format.sign()) != 0 ? -value : value;
}

U64 narrow(double value, Type type, Rounding rounding, bool stays_finite) {
  if (type.bits == 64) return to_bits(value);
  const Format format = format_of(type);
  const unsigned padding = type.kind == Type::TensorFloat ? kTensorFloatPadding : 0;
  if (std::isnan(value)) return (format.sign() - 1) << padding;
  const bool is_negative = std::signbit(value);
  const U64 bits = to_bits(std::abs(value));
  const int exponent = std::max(static_cast<int>(bits >> 52), 1) - 1023;
  const U64 significand = bits - (static_cast<U64>(exponent + 1022) << 52);
  const int above_least = exponent - format.least_exponent();
  const unsigned shift =
      std::min(52 - format.fraction + static_cast<unsigned>(std::max(-above_least, 0)), 63U);
  U64 size = (static_cast<U64>(std::max(above_least, 0)) << format.fraction) + (significand >> shift);
  if (rounds_away(rounding, is_negative, size, significand & low_bits(shift), U64{1} << (shift - 1))) ++size;

  const U64 largest = type.kind == Type::E4M3 ? format.sign() - 2 : format.infinity() - 1;
  if (size > largest)
    size = !stays_finite && (std::isinf(value) || rounds_away(rounding, is_negative, 0, 2, 1)) ? largest + 1
                                                                                               : largest;
  return (size | (is_negative ? format.sign() : 0)) << padding;
}

U64 flushed(U64 bits, Type type) {
  const Format format = format_of(type);
  return (bits & format.infinity()) == 0 ? bits & format.sign() : bits;
}

double sticky_sum(double a, double b) {
  const double sum = a + b;
  const double of_b = sum - a;
  const double error = (a - (sum - of_b)) + (b - of_b);
  if (!std::isfinite(sum) || error == 0 || to_bits(sum) % 2 == 1) return sum;
  return std::nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

bool take_float_modifiers(Decoder& decoder) {
  decoder.form.flushes = decoder.take("ftz");
  const auto rounding = decoder.take_one_of({"rn", "rz", "rm", "rp", "rna"});
  decoder.form.rounding = static_cast<Rounding>(rounding.value_or(0));
  return rounding.has_value();
}

Compute in_rounding_mode(Instruction& form, Compute compute) {
  if (form.rounding == Rounding::Nearest) return compute;
  Decoder::support(form.rounding != Rounding::Away);
  form.inner = compute;
  return [](Self self, Mask lanes, Lanes& out, const Sources& in) {
    std::fesetround(self.rounding == Rounding::Zero   ? FE_TOWARDZERO
                    : self.rounding == Rounding::Down ? FE_DOWNWARD
                                                      : FE_UPWARD);
    self.inner(self, lanes, out, in);
    std::fesetround(FE_TONEAREST);
  };
}

}  // namespace lockstep::ptx
