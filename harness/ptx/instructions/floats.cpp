// Float arithmetic. An approximate instruction gives the exact answer, rounded.
#include <cmath>

#include "harness/ptx/instructions/formats.h"
#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"

namespace lockstep::ptx {
namespace {

/// Of Instruction::mode for min and max.
constexpr unsigned kPropagatesNan = 1;
constexpr unsigned kXorsSigns = 2;

float canonical(float value) {
  return std::isnan(value) ? from_bits<float>(0x7fff'ffff) : value;
}

Type take_float(Decoder& d) {
  take_float_modifiers(d);
  d.form.saturates = d.take("sat");
  d.form.relu = d.take("relu");
  d.form.type = d.take_type();
  Decoder::support(d.form.type.kind == Type::Float || d.form.type.kind == Type::BFloat);
  return d.form.type;
}

/// Applies a function of doubles to each element, with every modifier but the rounding.
template <auto Function>
U64 elementwise(Self self, U64 a, U64 b, U64 c) {
  const Type type = self.type;
  U64 result = 0;
  for (unsigned shift = 0; shift < type.bits * type.count; shift += type.bits) {
    const auto read = [&](U64 bits) {
      return widen(self.flushes ? flushed(bits >> shift, type) : bits >> shift, type);
    };
    double value = Function(self, read(a), read(b), read(c));
    if (self.saturates) value = value > 0 ? std::fmin(value, 1.0) : 0;
    if (self.relu && value <= 0) value = 0;
    const U64 bits = narrow(value, type, self.rounding);
    result |= (self.flushes ? flushed(bits, type) : bits) << shift;
  }
  return result;
}

template <auto Function>
Compute in_general() {
  return lanewise([](Self self, U64 a, U64 b, U64 c) { return elementwise<Function>(self, a, b, c); });
}

/// Which NaN a double's result takes its payload from, as on the card.
double with_payload(double result, double first, double second, double third) {
  if (!std::isnan(result)) return result;
  for (const double operand : {first, second, third}) {
    if (std::isnan(operand)) return from_bits<double>(to_bits(operand) | U64{1} << 51);
  }
  return from_bits<double>(U64{0xfff8} << 48);
}

/// The host rounds floats and doubles as the card does. Halves are rounded once, from `Sticky`.
template <auto Exact, auto Sticky, std::size_t Operands>
void arithmetic(Decoder& d) {
  const Type type = take_float(d);
  Compute compute = in_general<Sticky>();
  if (type == kF64 && d.opcode() == "div") {
    compute = lanewise([](double a, double b) { return with_payload(a / b, a, b, 0); });
  } else if (type == kF64) {
    compute = lanewise([](double a, double b, double c) { return with_payload(Exact(a, b, c), b, c, a); });
  } else if (type == kF32 && !d.form.flushes && !d.form.saturates) {
    compute = lanewise([](float a, float b, float c) { return canonical(Exact(a, b, c)); });
  } else if (type == kF32) {
    compute = in_general<[](Self, double a, double b, double c) -> double {
      return Exact(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
    }>();
  } else {
    Decoder::support(d.form.rounding == Rounding::Nearest);
  }
  d.emit(in_rounding_mode(d.form, compute), Operands);
}

constexpr auto kSum = [](auto a, auto b, auto) { return a + b; };
constexpr auto kDifference = [](auto a, auto b, auto) { return a - b; };
constexpr auto kProduct = [](auto a, auto b, auto) { return a * b; };
constexpr auto kFused = [](auto a, auto b, auto c) { return std::fma(a, b, c); };
constexpr auto kQuotient = [](auto a, auto b, auto) { return a / b; };
constexpr auto kReciprocal = [](auto a, auto, auto) { return 1 / a; };
constexpr auto kRoot = [](auto a, auto, auto) { return std::sqrt(a); };

template <auto Exact>
double in_double(Self /*self*/, double a, double b, double c) {
  return Exact(a, b, c);
}
double fused_for_halves(Self /*self*/, double a, double b, double c) {
  return sticky_sum(a * b, c);
}
/// It multiplies by a reciprocal, which is zero for the largest divisors.
double quick_quotient(Self /*self*/, double a, double b, double /*unused*/) {
  return std::abs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b;
}

/// With ".ftz", an approximation looks only at the upper half of a double.
void emit_approximation(Decoder& d, Compute compute) {
  const Type type = take_float(d);
  Slot operand = d.source(1, type);
  if (type == kF64 && d.form.flushes)
    operand = d.emit(lanewise([](U64 a) { return a >> 32 << 32; }), d.temporary(), {operand});
  d.emit(compute, d.target(0), {operand});
}

template <auto Exact, std::size_t Operands>
void exact_or_not(Decoder& d) {
  if (d.opcode() == "div" && d.take("approx")) {
    take_float(d);
    return d.emit(in_general<quick_quotient>(), 2);
  }
  if (d.take_one_of({"approx", "full"}) && d.has("f64"))
    return emit_approximation(d, in_general<in_double<Exact>>());
  arithmetic<Exact, in_double<Exact>, Operands>(d);
}

template <auto Function>
void approximately(Decoder& d) {
  Decoder::support(d.take("approx"));
  emit_approximation(d, in_general<[](Self, double a, double, double) { return Function(a); }>());
}

template <bool IsMax, class T>
T extreme(T a, T b) {
  if (std::isnan(a)) return b;
  // −0 is less than +0.
  const bool is_b_less = a == b ? std::signbit(b) : b < a;
  return std::isnan(b) || is_b_less == IsMax ? a : b;
}

template <bool IsMax>
void min_or_max(Decoder& d) {
  d.form.mode = (d.take("NaN") ? kPropagatesNan : 0) | (d.take("xorsign") && d.take("abs") ? kXorsSigns : 0);
  const Type type = take_float(d);
  if (type == kF32 && d.form.mode == 0 && !d.form.flushes)
    return d.emit(lanewise([](float a, float b) { return canonical(extreme<IsMax>(a, b)); }), 2);
  if (type == kF64)
    return d.emit(lanewise([](double a, double b) { return with_payload(extreme<IsMax>(a, b), b, a, 0); }),
                  2);
  d.emit(in_general<[](Self self, double a, double b, double) -> double {
           if ((self.mode & kPropagatesNan) != 0 && std::isunordered(a, b)) return NAN;
           if ((self.mode & kXorsSigns) == 0) return extreme<IsMax>(a, b);
           return std::copysign(extreme<IsMax>(std::abs(a), std::abs(b)),
                                std::signbit(a) != std::signbit(b) ? -1.0 : 1.0);
         }>(),
         2);
}

template <auto Function>
void change_sign(Decoder& d) {
  const Type type = take_float(d);
  if (type == kF64) return d.emit(lanewise([](double a) { return with_payload(Function(a), a, 0, 0); }), 1);
  if (type == kF32 && !d.form.flushes)
    return d.emit(lanewise([](float a) { return canonical(Function(a)); }), 1);
  d.emit(in_general<[](Self, double a, double, double) { return Function(a); }>(), 1);
}

void copy_sign(Decoder& d) {
  d.form.type = d.take_type();
  d.emit(lanewise([](Self self, U64 sign, U64 size) {
           return size ^ ((size ^ sign) & U64{1} << (self.type.bits - 1));
         }),
         2);
}

void classify(Decoder& d) {
  d.form.mode = d.need_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  d.form.type = d.take_type();
  Decoder::support(d.form.type == kF32 || d.form.type == kF64);
  d.emit(lanewise([](Self self, U64 bits) {
           const double value = widen(bits, self.type);
           const bool is_subnormal = value != 0 && widen(flushed(bits, self.type), self.type) == 0;
           const bool answers[] = {std::isfinite(value),
                                   std::isinf(value),
                                   !std::isnan(value),
                                   std::isnan(value),
                                   std::isfinite(value) && !is_subnormal,
                                   is_subnormal};
           return answers[self.mode];
         }),
         1);
}

constexpr auto kNegative = [](auto a) { return -a; };
constexpr auto kAbsolute = [](auto a) { return std::abs(a); };
constexpr auto kInverseRoot = [](double a) { return 1 / std::sqrt(a); };
constexpr auto kSine = [](double a) { return std::sin(a); };
constexpr auto kCosine = [](double a) { return std::cos(a); };
constexpr auto kLogarithm = [](double a) { return std::log2(a); };
constexpr auto kPower = [](double a) { return std::exp2(a); };
constexpr auto kTanh = [](double a) { return std::tanh(a); };

constexpr Opcode kFloatOpcodes[] = {{"add", arithmetic<kSum, in_double<kSum>, 2>},
                                    {"sub", arithmetic<kDifference, in_double<kDifference>, 2>},
                                    {"mul", arithmetic<kProduct, in_double<kProduct>, 2>},
                                    {"fma", arithmetic<kFused, fused_for_halves, 3>},
                                    {"mad", arithmetic<kFused, fused_for_halves, 3>},
                                    {"div", exact_or_not<kQuotient, 2>},
                                    {"rcp", exact_or_not<kReciprocal, 1>},
                                    {"sqrt", exact_or_not<kRoot, 1>},
                                    {"rsqrt", approximately<kInverseRoot>},
                                    {"sin", approximately<kSine>},
                                    {"cos", approximately<kCosine>},
                                    {"lg2", approximately<kLogarithm>},
                                    {"ex2", approximately<kPower>},
                                    {"tanh", approximately<kTanh>},
                                    {"min", min_or_max<false>},
                                    {"max", min_or_max<true>},
                                    {"neg", change_sign<kNegative>},
                                    {"abs", change_sign<kAbsolute>},
                                    {"copysign", copy_sign},
                                    {"testp", classify}};

}  // namespace

Opcodes float_opcodes() {
  return kFloatOpcodes;
}

}  // namespace lockstep::ptx
