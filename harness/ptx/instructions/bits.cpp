// Moves, logic, shifts and bit fields.
#include <algorithm>

#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"

namespace lockstep::ptx {
namespace {

Type take_bits(Decoder& d) {
  d.form.type = d.take_type();
  Decoder::support(!d.form.type.is_float() && d.form.type.count == 1 && d.form.type.bits <= 64);
  return d.form.type;
}

void move(Decoder& d) {
  const Type type = d.take_type();
  const std::vector<Slot> to = d.targets(0);
  const std::vector<Slot> from = d.sources(1, type);
  Decoder::support(!to.empty() && !from.empty());
  if (to.size() == from.size()) {
    for (std::size_t i = 0; i < to.size(); ++i) d.emit(copy_of_one(), to[i], {from[i]});
    return;
  }
  const std::size_t parts = to.size() * from.size();
  Decoder::support((to.size() == 1 || from.size() == 1) && (parts == 2 || parts == 4) && type.bits >= 16 &&
                   type.bits <= 64);
  const U64 width = type.bits / parts;
  d.form.mode = static_cast<U32>(width);
  if (to.size() == 1) {
    d.emit(lanewise([](Self self, U64 a, U64 b, U64 c, U64 e) {
             const auto join = [&](U64 low, U64 high) {
               return (low & low_bits(self.mode)) | high << self.mode;
             };
             return join(a, join(b, join(c, e)));
           }),
           to[0], from);
    return;
  }
  for (std::size_t i = 0; i < parts; ++i)
    d.emit(lanewise([](U64 a, U64 shift) { return a >> shift; }), to[i], {from[0], d.constant(i * width)});
}

template <auto Function, std::size_t Operands>
void plainly(Decoder& d) {
  take_bits(d);
  d.emit(lanewise(Function), Operands);
}

void invert(Decoder& d) {
  const Type type = take_bits(d);
  d.emit(lanewise([](U64 a, U64 ones) { return a ^ ones; }), d.target(0),
         {d.source(1, type), d.constant(low_bits(type.bits))});
}

void shift_right(Decoder& d) {
  d.emit(for_integer(take_bits(d),
                     []<class T>(T) {
                       return lanewise([](T a, U32 by) {
                         if constexpr (std::is_signed_v<T>)
                           return S64{a} >> std::min(by, 63U);
                         else
                           return by < 64 ? U64{a} >> by : 0;
                       });
                     }),
         2);
}

void funnel_shift(Decoder& d) {
  d.form.mode = d.need_one_of({"l", "r"});
  d.form.saturates = d.need_one_of({"wrap", "clamp"}) == 1;
  take_bits(d);
  d.emit(lanewise([](Self self, U32 low, U32 high, U32 count) {
           const unsigned by = self.saturates ? std::min(count, 32U) : count % 32;
           return (U64{high} << 32 | low) >> (self.mode == 0 ? 32 - by : by);
         }),
         3);
}

void find_highest(Decoder& d) {
  d.form.mode = d.take("shiftamt") ? 1 : 0;
  take_bits(d);
  d.emit(lanewise([](Self self, U64 a) -> U32 {
           a = extended(a, self.type);
           const auto width = static_cast<U32>(
               std::bit_width(self.type.kind == Type::Signed && static_cast<S64>(a) < 0 ? ~a : a));
           return self.mode == 1 && width > 0 ? self.type.bits - width : width - 1;
         }),
         1);
}

template <auto Function>
void clamped_or_wrapped(Decoder& d) {
  d.form.saturates = d.need_one_of({"wrap", "clamp"}) == 1;
  plainly<Function, 2>(d);
}

unsigned limited(Self self, U32 count) {
  return self.saturates ? std::min(count, 32U) : count % 32;
}

constexpr auto kBitAnd = [](U64 a, U64 b) { return a & b; };
constexpr auto kBitOr = [](U64 a, U64 b) { return a | b; };
constexpr auto kBitXor = [](U64 a, U64 b) { return a ^ b; };
constexpr auto kIsZero = [](Self self, U64 a) { return extended(a, self.type) == 0; };
constexpr auto kShiftLeft = [](U64 a, U32 by) { return by < 64 ? a << by : 0; };
constexpr auto kCountOnes = [](Self self, U64 a) { return std::popcount(extended(a, self.type)); };
constexpr auto kLeadingZeros = [](Self self, U64 a) {
  return self.type.bits - std::bit_width(extended(a, self.type));
};
constexpr auto kMask = [](Self self, U32 start, U32 count) {
  return low_bits(limited(self, count)) << limited(self, start);
};
constexpr auto kExtend = [](Self self, U64 a, U32 count) {
  const auto width = static_cast<std::uint8_t>(limited(self, count));
  return width == 0 ? 0 : extended(a, {self.type.kind, width});
};

constexpr auto kReverse = [](Self self, U64 a) {
  a = (a >> 1 & 0x5555'5555'5555'5555) | (a & 0x5555'5555'5555'5555) << 1;
  a = (a >> 2 & 0x3333'3333'3333'3333) | (a & 0x3333'3333'3333'3333) << 2;
  a = (a >> 4 & 0x0f0f'0f0f'0f0f'0f0f) | (a & 0x0f0f'0f0f'0f0f'0f0f) << 4;
  return __builtin_bswap64(a) >> (64 - self.type.bits);
};

constexpr auto kByTable = [](U64 a, U64 b, U64 c, U64 table) {
  U64 result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if ((table >> row & 1) != 0)
      result |= (has(row, 2) ? a : ~a) & (has(row, 1) ? b : ~b) & (has(row, 0) ? c : ~c);
  }
  return result;
};

constexpr auto kExtract = [](Self self, U64 a, std::uint8_t start, std::uint8_t count) -> U64 {
  if (count == 0) return 0;
  a = extended(a, self.type);
  const U64 shifted = self.type.kind == Type::Signed
                          ? to_bits(static_cast<S64>(a) >> std::min<int>(start, 63))
                      : start < 64 ? a >> start
                                   : 0;
  return extended(shifted, {self.type.kind, std::min<std::uint8_t>(count, 64)});
};

constexpr auto kInsert = [](U64 field, U64 into, std::uint8_t start, std::uint8_t count) {
  return start < 64 ? into ^ ((into ^ field << start) & low_bits(count) << start) : into;
};

constexpr auto kNthOne = [](U32 mask, U32 base, S32 nth) -> U32 {
  if (nth == 0) return base < 32 && has(mask, base) ? base : ~0U;
  S64 left = nth < 0 ? -S64{nth} : nth;
  for (U32 at = base; at < 32; at += nth < 0 ? ~0U : 1) {
    if (has(mask, at) && --left == 0) return at;
  }
  return ~0U;
};

constexpr auto kPermute = [](U32 a, U32 b, U32 selectors) {
  const U64 bytes = U64{b} << 32 | a;
  U64 result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    const U64 byte = bytes >> (8 * (selectors & 7)) & 0xff;
    result |= (has(selectors, 3) ? (byte >> 7) * 0xff : byte) << (8 * i);
  }
  return result;
};

void permute(Decoder& d) {
  const auto mode = d.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  if (!mode) return plainly<kPermute, 3>(d);
  // Each mode is four sets of selectors.
  constexpr U64 kSelectors[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                                0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const Type type = take_bits(d);
  const Slot selectors = d.emit(lanewise([](U64 sets, U32 which) { return sets >> (16 * (which % 4)); }),
                                d.temporary(), {d.constant(kSelectors[*mode]), d.source(3, type)});
  d.emit(lanewise(kPermute), d.target(0), {d.source(1, type), d.source(2, type), selectors});
}

constexpr Opcode kBitOpcodes[] = {{"mov", move},
                                  {"and", plainly<kBitAnd, 2>},
                                  {"or", plainly<kBitOr, 2>},
                                  {"xor", plainly<kBitXor, 2>},
                                  {"not", invert},
                                  {"cnot", plainly<kIsZero, 1>},
                                  {"lop3", plainly<kByTable, 4>},
                                  {"shl", plainly<kShiftLeft, 2>},
                                  {"shr", shift_right},
                                  {"shf", funnel_shift},
                                  {"popc", plainly<kCountOnes, 1>},
                                  {"clz", plainly<kLeadingZeros, 1>},
                                  {"bfind", find_highest},
                                  {"brev", plainly<kReverse, 1>},
                                  {"bfe", plainly<kExtract, 3>},
                                  {"bfi", plainly<kInsert, 4>},
                                  {"fns", plainly<kNthOne, 3>},
                                  {"bmsk", clamped_or_wrapped<kMask>},
                                  {"szext", clamped_or_wrapped<kExtend>},
                                  {"prmt", permute}};

}  // namespace

Opcodes bit_opcodes() {
  return kBitOpcodes;
}

}  // namespace lockstep::ptx
