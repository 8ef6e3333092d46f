// Integer arithmetic. Where the upper bits of a register cannot reach the lower, one function serves every
// width.
#include <algorithm>

#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"

namespace lockstep::ptx {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

enum Part : unsigned { kLow, kHigh, kWhole };

Type take_integer(Decoder& d, bool may_be_pair = false) {
  d.form.type = d.take_type();
  const Type type = d.form.type;
  Decoder::support(type.is_integer() && type.bits >= 16 && type.bits <= 64 &&
                   (type.count == 1 || may_be_pair));
  return type;
}

Wide value_of(U64 bits, Type type) {
  return type.kind == Type::Signed ? Wide{static_cast<S64>(extended(bits, type))}
                                   : Wide{extended(bits, type)};
}

S64 clamp_to_32(S64 value) {
  return std::clamp<S64>(value, INT32_MIN, INT32_MAX);
}

template <class Function>
U64 for_both_halves(Self self, U64 a, U64 b, Function function) {
  const auto half = [&](unsigned shift) {
    return static_cast<U64>(function(value_of(a >> shift, self.type), value_of(b >> shift, self.type))) &
           0xffff;
  };
  return half(0) | half(16) << 16;
}

/// With the carry where the opcode ends in "c", and into it with ".cc". As on the card, a − b is a + ~b + 1.
void emit_with_carry(Decoder& d, Slot a, Slot b, bool subtracts) {
  const std::vector<Slot> in{a, b, d.opcode().ends_with('c') ? d.carry() : d.constant(subtracts ? 1 : 0),
                             d.constant(subtracts ? ~U64{0} : 0)};
  const Slot sum = d.emit(lanewise([](U64 x, U64 y, U64 carry, U64 flip) { return x + (y ^ flip) + carry; }),
                          d.temporary(), in);
  if (d.take("cc")) {
    d.emit(lanewise([](Self self, U64 x, U64 y, U64 carry, U64 flip) {
             const U64 mask = low_bits(self.type.bits);
             return (Wide{x & mask} + ((y ^ flip) & mask) + carry) >> self.type.bits != 0;
           }),
           d.carry(), in);
  }
  d.emit(copy_of_one(), d.target(0), {sum});
}

void add_or_subtract(Decoder& d) {
  const bool subtracts = d.opcode().starts_with("sub");
  const Type type = take_integer(d, d.opcode() == "add");
  if (d.opcode().ends_with('c') || d.has("cc"))
    return emit_with_carry(d, d.source(1, type), d.source(2, type), subtracts);
  if (type.count == 2)
    return d.emit(lanewise([](Self self, U64 a, U64 b) { return for_both_halves(self, a, b, std::plus()); }),
                  2);
  if (!d.take("sat"))
    return d.emit(subtracts ? lanewise([](U64 a, U64 b) { return a - b; }) : sum_of_two(), 2);
  d.form.mode = subtracts ? 1 : 0;
  d.emit(
      lanewise([](Self self, S32 a, S32 b) { return clamp_to_32(self.mode == 1 ? S64{a} - b : S64{a} + b); }),
      2);
}

Compute product(Decoder& d) {
  d.form.mode = d.need_one_of({"lo", "hi", "wide"});
  if (d.opcode().ends_with("24")) {
    return lanewise([](Self self, U64 a, U64 b) {
      const Type narrow{self.type.kind, 24};
      return extended(a, narrow) * extended(b, narrow) >> (self.mode == kHigh ? 16 : 0);
    });
  }
  if (d.form.mode == kLow) return lanewise([](U64 a, U64 b) { return a * b; });
  if (d.form.mode == kWhole)
    return for_integer(d.form.type,
                       []<class T>(T) { return lanewise([](T a, T b) { return to_bits(a) * to_bits(b); }); });
  return lanewise([](Self self, U64 a, U64 b) {
    return static_cast<U64>(static_cast<UnsignedWide>(value_of(a, self.type)) *
                                static_cast<UnsignedWide>(value_of(b, self.type)) >>
                            self.type.bits);
  });
}

void multiply(Decoder& d) {
  take_integer(d);
  d.emit(product(d), 2);
}

void multiply_and_add(Decoder& d) {
  const Type type = take_integer(d);
  const bool has_carry = d.opcode() == "madc" || d.has("cc");
  if (d.opcode() == "mad" && !has_carry && d.take("lo"))
    return d.emit(lanewise([](U64 a, U64 b, U64 c) { return a * b + c; }), 3);
  const Slot first = d.emit(product(d), d.temporary(), {d.source(1, type), d.source(2, type)});
  if (has_carry) return emit_with_carry(d, first, d.source(3, type), false);
  d.emit(d.take("sat") ? lanewise([](S32 a, S32 b) { return clamp_to_32(S64{a} + b); }) : sum_of_two(),
         d.target(0), {first, d.source(3, type)});
}

/// Dividing by zero gives all ones, as on the card.
void divide(Decoder& d) {
  d.form.mode = d.opcode() == "rem" ? 1 : 0;
  d.emit(for_integer(take_integer(d),
                     []<class T>(T) {
                       return lanewise([](Self self, T a, T b) -> U64 {
                         if (b == 0) return ~U64{0};
                         if (std::is_signed_v<T> && b == static_cast<T>(-1))
                           return self.mode == 1 ? 0 : 0 - to_bits(a);
                         return to_bits(self.mode == 1 ? a % b : a / b);
                       });
                     }),
         2);
}

void min_or_max(Decoder& d) {
  const bool is_max = d.opcode() == "max";
  const Type type = take_integer(d, true);
  d.form.relu = d.take("relu");
  if (type.count == 1 && !d.form.relu) {
    return d.emit(for_integer(type,
                              [&]<class T>(T) {
                                return is_max ? lanewise([](T a, T b) { return a < b ? b : a; })
                                              : lanewise([](T a, T b) { return a < b ? a : b; });
                              }),
                  2);
  }
  d.form.mode = is_max ? 1 : 0;
  d.emit(lanewise([](Self self, U64 a, U64 b) {
           const auto pick = [&](Wide x, Wide y) {
             const Wide picked = (x < y) == (self.mode == 1) ? y : x;
             return self.relu && picked < 0 ? 0 : picked;
           };
           return self.type.count == 2
                      ? for_both_halves(self, a, b, pick)
                      : static_cast<U64>(pick(value_of(a, self.type), value_of(b, self.type)));
         }),
         2);
}

void dot_product(Decoder& d) {
  const bool is_of_bytes = d.opcode() == "dp4a";
  d.form.mode = is_of_bytes ? 0 : 16 * d.need_one_of({"lo", "hi"});
  d.form.type = {d.take_type().kind, static_cast<std::uint8_t>(is_of_bytes ? 8 : 16)};
  d.form.source_type = {d.take_type().kind, 8};
  d.emit(lanewise([](Self self, U64 a, U64 b, U64 sum) {
           for (unsigned i = 0; i < 32U / self.type.bits; ++i)
             sum += extended(a >> (i * self.type.bits), self.type) *
                    extended(b >> (self.mode + 8 * i), self.source_type);
           return sum;
         }),
         3);
}

template <auto Function, std::size_t Operands>
void on_integers(Decoder& d) {
  take_integer(d);
  d.emit(lanewise(Function), Operands);
}

constexpr auto kNegate = [](U64 a) { return 0 - a; };
constexpr auto kMagnitude = [](Self self, U64 a) { return value_of(a, self.type) < 0 ? 0 - a : a; };
constexpr auto kAddDistance = [](Self self, U64 a, U64 b, U64 c) {
  return c + (value_of(a, self.type) < value_of(b, self.type) ? b - a : a - b);
};

constexpr Opcode kIntegerOpcodes[] = {{"add", add_or_subtract},
                                      {"sub", add_or_subtract},
                                      {"addc", add_or_subtract},
                                      {"subc", add_or_subtract},
                                      {"mul", multiply},
                                      {"mul24", multiply},
                                      {"mad", multiply_and_add},
                                      {"mad24", multiply_and_add},
                                      {"madc", multiply_and_add},
                                      {"div", divide},
                                      {"rem", divide},
                                      {"min", min_or_max},
                                      {"max", min_or_max},
                                      {"dp4a", dot_product},
                                      {"dp2a", dot_product},
                                      {"neg", on_integers<kNegate, 1>},
                                      {"abs", on_integers<kMagnitude, 1>},
                                      {"sad", on_integers<kAddDistance, 3>}};

}  // namespace

Opcodes integer_opcodes() {
  return kIntegerOpcodes;
}

}  // namespace lockstep::ptx
