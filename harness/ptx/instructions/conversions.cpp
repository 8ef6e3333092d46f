// cvt.
#include <algorithm>
#include <cmath>

#include "harness/ptx/instructions/formats.h"
#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"

namespace lockstep::ptx {
namespace {

/// Of Instruction::mode.
constexpr unsigned kToWholeNumber = 1;
constexpr unsigned kStaysFinite = 2;

U64 largest_of(Type type) {
  return low_bits(type.kind == Type::Signed ? type.bits - 1U : type.bits);
}

U64 least_of(Type type) {
  return type.kind == Type::Signed ? ~largest_of(type) : 0;
}

U64 saturated(U64 bits, Type from, Type to) {
  bits = extended(bits, from);
  if (from.kind != Type::Signed || static_cast<S64>(bits) >= 0) return std::min(bits, largest_of(to));
  return to_bits(std::max(static_cast<S64>(bits), static_cast<S64>(least_of(to))));
}

double read_float(Self self, U64 bits) {
  const bool flushes = self.flushes && self.source_type == kF32 && self.type != kF16;
  const double value = widen(flushes ? flushed(bits, kF32) : bits, self.source_type);
  if ((self.mode & kToWholeNumber) == 0) return value;
  switch (self.rounding) {
    case Rounding::Zero:
      return std::trunc(value);
    case Rounding::Down:
      return std::floor(value);
    case Rounding::Up:
      return std::ceil(value);
    default:
      return std::nearbyint(value);
  }
}

U64 write_float(Self self, double value) {
  if (self.saturates) value = value > 0 ? std::fmin(value, 1.0) : 0;
  if (self.relu && value <= 0) value = 0;
  const U64 bits = narrow(value, self.type, self.rounding, (self.mode & kStaysFinite) != 0);
  return self.flushes && self.type == kF32 ? flushed(bits, kF32) : bits;
}

unsigned fraction_bits(Type type) {
  return type.kind == Type::BFloat ? 7 : type.bits == 16 ? 10 : type.bits == 32 ? 23 : 52;
}

/// To or from a double, a NaN keeps its sign and as much of its payload as fits.
U64 converted_nan(U64 bits, Type from, Type to) {
  const U64 payload = (bits << (64 - fraction_bits(from)) | U64{1} << 63) >> (64 - fraction_bits(to));
  return (bits >> (from.bits - 1) & 1) << (to.bits - 1) | narrow(INFINITY, to) | payload;
}

U64 float_to_float(Self self, U64 bits) {
  const Type from = self.source_type;
  const double value = read_float(self, bits);
  if (!std::isnan(value) || self.saturates) return write_float(self, value);
  if (from == kF32 && self.flushes) bits = narrow(value, kF32);
  if (from == kF64 && self.type == kF64 && self.mode == 0) return bits;
  if (from == kF64 || self.type == kF64) return converted_nan(bits, from, self.type);
  // The card makes these conversions by moving bits.
  if (self.rounding == Rounding::Away)
    return (bits - (self.mode == kStaysFinite ? 0x2000 : 0)) & ~U64{0x1fff};
  if (self.type == kF32 && from != kF16 && self.mode == 0 && !self.flushes) return bits << (32 - from.bits);
  return write_float(self, value);
}

U64 float_to_integer(Self self, U64 bits) {
  const Type to = self.type;
  const double value = read_float(self, bits);
  if (std::isnan(value))
    return to.bits == 64 || self.source_type == kF64 ? extended(U64{1} << (to.bits - 1), to) : 0;
  if (value >= static_cast<double>(largest_of(to))) return largest_of(to);
  if (value <= static_cast<double>(static_cast<S64>(least_of(to)))) return least_of(to);
  return value < 0 ? to_bits(static_cast<S64>(value)) : static_cast<U64>(value);
}

U64 integer_to_float(Self self, U64 bits) {
  bits = extended(bits, self.source_type);
  const bool is_signed = self.source_type.kind == Type::Signed;
  const double high =
      (is_signed ? static_cast<double>(static_cast<S64>(bits) >> 32) : static_cast<double>(bits >> 32)) *
      0x1p32;
  const auto low = static_cast<double>(static_cast<U32>(bits));
  if (bits == 0) return 0;
  return write_float(self, self.type == kF64 ? high + low : sticky_sum(high, low));
}

void convert_integers(Decoder& d) {
  const Type to = d.form.type;
  const Type from = d.form.source_type;
  if (d.form.saturates)
    return d.emit(lanewise([](Self self, U64 a) { return saturated(a, self.source_type, self.type); }), 1);
  // A register may be wider than the type, and is then filled as the type says.
  const bool widens = to.bits > from.bits;
  const Type narrower = widens ? from : to;
  const U64 sign = narrower.kind == Type::Signed ? U64{1} << (narrower.bits - 1) : 0;
  const U64 kept = to.kind == Type::Signed ? ~U64{0} : low_bits(to.bits);
  d.emit(lanewise([](U64 a, U64 mask, U64 top, U64 result_mask) {
           return (((a & mask) ^ top) - top) & result_mask;
         }),
         d.target(0),
         {d.source(1, from), d.constant(low_bits(narrower.bits)), d.constant(sign), d.constant(kept)});
}

void convert_to_pair(Decoder& d) {
  const Type from = d.form.source_type;
  Decoder::support(from.is_float() && d.form.type.is_float());
  if (from.count == 1) {
    d.emit(lanewise([](Self self, U64 high, U64 low) {
             return float_to_float(self, high) << self.type.bits | float_to_float(self, low);
           }),
           d.target(0), {d.source(1, from), d.source(2, from)});
  } else {
    d.emit(lanewise([](Self self, U64 both) {
             return float_to_float(self, both >> self.source_type.bits) << self.type.bits |
                    float_to_float(self, both);
           }),
           1);
  }
}

void convert(Decoder& d) {
  take_float_modifiers(d);
  if (const auto whole = d.take_one_of({"rni", "rzi", "rmi", "rpi"})) {
    d.form.rounding = static_cast<Rounding>(*whole);
    d.form.mode = kToWholeNumber;
  }
  if (d.take("satfinite")) d.form.mode |= kStaysFinite;
  d.form.saturates = d.take("sat");
  d.form.relu = d.take("relu");
  const Type to = d.form.type = d.take_type();
  const Type from = d.form.source_type = d.take_type();
  Decoder::support(to.bits >= 8 && to.bits <= 64 && from.bits >= 8 && from.bits <= 64 &&
                   to.count >= from.count);
  if (to.count == 2) return convert_to_pair(d);
  if (!to.is_float() && !from.is_float()) return convert_integers(d);
  Compute compute = lanewise([](Self self, U64 a) { return float_to_float(self, a); });
  if (!to.is_float()) {
    Decoder::support(d.form.mode == kToWholeNumber);
    compute = lanewise([](Self self, U64 a) { return float_to_integer(self, a); });
  } else if (!from.is_float()) {
    compute = lanewise([](Self self, U64 a) { return integer_to_float(self, a); });
    if (to == kF64) compute = in_rounding_mode(d.form, compute);
  }
  d.emit(compute, d.target(0), {d.source(1, from)});
}

constexpr Opcode kConversionOpcodes[] = {{"cvt", convert}};

}  // namespace

Opcodes conversion_opcodes() {
  return kConversionOpcodes;
}

}  // namespace lockstep::ptx
