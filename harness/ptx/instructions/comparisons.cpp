// Comparing and selecting.
#include <cmath>

#include "harness/ptx/instructions/formats.h"
#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"

namespace lockstep::ptx {
namespace {

/// A comparison is the set of outcomes for which it holds.
enum Outcome : unsigned { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

unsigned take_outcomes(Decoder& d) {
  if (const auto of_unsigned = d.take_one_of({"lo", "ls", "hi", "hs"}))
    return std::array{1U, 3U, 4U, 6U}[*of_unsigned];
  return 1 + d.need_one_of({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu",
                            "neu", "geu"});
}

Compute select() {
  return lanewise([](U64 a, U64 b, U64 picks_a) { return b ^ ((a ^ b) & (0 - (picks_a & 1))); });
}

Compute integer_comparison(Type type, unsigned outcomes) {
  return for_integer(type, [&]<class T>(T) {
    switch (outcomes) {
      case kLess:
        return lanewise([](T a, T b) { return a < b; });
      case kLess | kEqual:
        return lanewise([](T a, T b) { return a <= b; });
      case kEqual:
        return lanewise([](T a, T b) { return a == b; });
      default:
        return lanewise([](T a, T b) { return a != b; });
    }
  });
}

/// Emits the comparison of one element of operands 1 and 2.
void compare(Decoder& d, Slot out, unsigned outcomes, unsigned element) {
  const Type type = d.form.type;
  Slot a = d.source(1, type);
  Slot b = d.source(2, type);
  if (!type.is_float()) {
    Decoder::support(outcomes < (kLess | kEqual | kGreater));
    if ((outcomes & (kLess | kGreater)) == kGreater) {
      std::swap(a, b);
      outcomes ^= kLess | kGreater;
    }
    d.emit(integer_comparison(type, outcomes), out, {a, b});
  } else if (type == kF32 && !d.form.flushes) {
    d.emit(lanewise([](float x, float y, U32 holding) {
             return (holding & (x < y ? kLess : x == y ? kEqual : x > y ? kGreater : kUnordered)) != 0;
           }),
           out, {a, b, d.constant(outcomes)});
  } else {
    d.emit(lanewise([](Self self, U64 first, U64 second, U32 holding, U32 shift) {
             const auto read = [&](U64 bits) {
               return widen(self.flushes ? flushed(bits, self.type) : bits, self.type);
             };
             const double x = read(first >> shift);
             const double y = read(second >> shift);
             return (holding & (x < y ? kLess : x == y ? kEqual : x > y ? kGreater : kUnordered)) != 0;
           }),
           out, {a, b, d.constant(outcomes), d.constant(U64{16} * element)});
  }
}

/// The predicates that set and setp compute: one for each element, or else the comparison and its opposite.
std::vector<Slot> predicates(Decoder& d, std::size_t count) {
  const unsigned outcomes = take_outcomes(d);
  const auto logic = d.take_one_of({"and", "or", "xor"});
  constexpr U64 kTruthTables[] = {0b1000, 0b1110, 0b0110};
  std::vector<Slot> results;
  for (unsigned i = 0; i < count; ++i) {
    Slot result = d.temporary();
    compare(d, result, outcomes, i % d.form.type.count);
    const U64 table = logic ? kTruthTables[*logic] : kTruthTables[1];
    d.form.mode = i >= d.form.type.count ? 1 : 0;
    result = d.emit(lanewise([](Self self, bool holds, bool other, U64 truth) {
                      return truth >> ((holds != (self.mode == 1) ? 2 : 0) + (other ? 1 : 0)) & 1;
                    }),
                    d.temporary(),
                    {result, logic ? d.source(3, {Type::Predicate, 1}) : d.constant(0), d.constant(table)});
    results.push_back(result);
  }
  return results;
}

void set_predicate(Decoder& d) {
  d.form.flushes = d.take("ftz");
  d.form.type = d.take_type();
  const std::vector<Slot> targets = d.targets(0);
  if (targets.size() == 1 && d.operand_count() == 3) return compare(d, targets[0], take_outcomes(d), 0);
  const std::vector<Slot> results = predicates(d, targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) d.emit(copy_of_one(), targets[i], {results[i]});
}

void set(Decoder& d) {
  d.form.flushes = d.take("ftz");
  const Type to = d.take_type();
  d.form.type = d.take_type();
  const unsigned count = d.form.type.count;
  const unsigned width = to.bits * to.count / count;
  const U64 truth = to.is_float() ? narrow(1, to) : low_bits(width);
  std::vector<Slot> in = predicates(d, count);
  in.resize(2);
  in.push_back(d.constant(truth));
  d.emit(
      lanewise([](bool low, bool high, U64 value) { return (low ? value : 0) | (high ? value << 16 : 0); }),
      d.target(0), in);
}

void select_by_predicate(Decoder& d) {
  d.form.type = d.take_type();
  d.emit(select(), 3);
}

void select_by_sign(Decoder& d) {
  d.form.flushes = d.take("ftz");
  const Type to = d.take_type();
  d.form.type = d.take_type();
  Decoder::support(d.form.type.bits == 32);
  const Slot picks_a = d.emit(lanewise([](Self self, U64 c) {
                                return self.type.is_float()
                                           ? widen(self.flushes ? flushed(c, kF32) : c, kF32) >= 0
                                           : from_bits<S32>(c) >= 0;
                              }),
                              d.temporary(), {d.source(3, d.form.type)});
  d.emit(select(), d.target(0), {d.source(1, to), d.source(2, to), picks_a});
}

constexpr Opcode kComparisonOpcodes[] = {
    {"setp", set_predicate}, {"set", set}, {"selp", select_by_predicate}, {"slct", select_by_sign}};

}  // namespace

Opcodes comparison_opcodes() {
  return kComparisonOpcodes;
}

}  // namespace lockstep::ptx
