// atom and red.
#include <cmath>

#include "harness/ptx/instructions/formats.h"
#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"
#include "harness/ptx/machine/access.h"

namespace lockstep::ptx {
namespace {

enum Operation : unsigned {
  kAdd,
  kMin,
  kMax,
  kAnd,
  kOr,
  kXor,
  kIncrement,
  kDecrement,
  kExchange,
  kCompareAndSwap
};

U64 combine_floats(Self self, U64 old, U64 operand, bool is_global) {
  const Type type = self.type;
  const bool flushes = is_global && type == kF32;
  // Of two NaNs, global memory keeps the new one as it is, and shared memory makes the old one quiet.
  for (const U64 bits : {is_global ? operand : old, is_global ? old : operand}) {
    if (type == kF64 && std::isnan(from_bits<double>(bits))) return is_global ? bits : bits | U64{1} << 51;
  }
  U64 result = 0;
  for (unsigned shift = 0; shift < type.bits * type.count; shift += type.bits) {
    const auto read = [&](U64 bits) {
      return widen(flushes ? flushed(bits >> shift, type) : bits >> shift, type);
    };
    const U64 sum = narrow(read(old) + read(operand), type);
    result |= (flushes ? flushed(sum, type) : sum) << shift;
  }
  return result;
}

U64 combine_integers(Self self, U64 old, U64 a, U64 b) {
  old = extended(old, self.type);
  a = extended(a, self.type);
  const bool is_less = self.type.kind == Type::Signed ? static_cast<S64>(a) < static_cast<S64>(old) : a < old;
  switch (self.mode) {
    case kAdd:
      return old + a;
    case kMin:
      return is_less ? a : old;
    case kMax:
      return is_less ? old : a;
    case kAnd:
      return old & a;
    case kOr:
      return old | a;
    case kXor:
      return old ^ a;
    case kIncrement:
      return old >= a ? 0 : old + 1;
    case kDecrement:
      return old == 0 || old > a ? a : old - 1;
    case kExchange:
      return a;
    default:
      return old == a ? b : old;
  }
}

U64 unwritten_after(Self self, Value old, Value a, Value b) {
  const U64 either = (old.unwritten | a.unwritten | b.unwritten) & low_bits(8 * self.type.bytes());
  if (either == 0 || self.mode == kXor) return either;
  if (self.mode == kExchange) return a.unwritten;
  if (self.mode != kAnd && self.mode != kOr) return ~U64{0};
  // One written bit can settle the result.
  const U64 settling = self.mode == kOr ? 0 : ~U64{0};
  return either & ~((old.bits ^ settling) & ~old.unwritten) & ~((a.bits ^ settling) & ~a.unwritten);
}

/// in: the operand, the second operand, and the address.
void update(Warp& warp, Self self, Mask lanes) {
  Access access(warp, self, self.space, "updates");
  const Lanes& addresses = access.addresses(self.in[2], lanes);
  const unsigned bytes = self.type.bytes();
  // Lanes take their turns in any order.
  const auto start = static_cast<int>(warp.grid().session().schedule() % kLanes);
  for (const unsigned turn : Each{std::rotr(lanes, start)}) {
    const unsigned lane = (turn + static_cast<unsigned>(start)) % kLanes;
    const U64 address = addresses[lane] + self.offset;
    const Access::Place place = access.locate(lane, address, bytes, self.alignment, self.skipped);
    const Value old = bytes == 4 ? place.get(0, 4) : place.get(0, bytes);
    const Value a = warp.get(self.in[0], lane);
    const Value b = warp.get(self.in[1], lane);
    const Value next{self.type.is_float()
                         ? combine_floats(self, old.bits, a.bits, place.region->space == Space::Global)
                         : combine_integers(self, old.bits, a.bits, b.bits),
                     unwritten_after(self, old, a, b)};
    const bool has_changed =
        bytes == 4 ? access.put(lane, place, 0, 4, next) : access.put(lane, place, 0, bytes, next);
    access.wrote(lane, place, bytes, has_changed);
    if (self.out.empty()) continue;
    if (!has_changed && self.mode != kMin && self.mode != kMax) warp.note_poll(address);
    warp.set(self.out[0], lane, old, self.site);
  }
  warp.grid().order().acquire(warp.clock);
}

void decode_atomic(Decoder& d) {
  emit_release(d, take_ordering(d));
  d.form.is_strong = true;
  d.form.space = d.take_space();
  d.form.mode = d.need_one_of({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"});
  d.take("noftz");
  const auto vector = d.take_one_of({"v2", "v4", "v8"});
  const unsigned count = vector ? 2U << *vector : 1;
  const Type type = d.form.type = d.take_type();
  d.form.alignment = count * type.bytes();
  Decoder::support(type.bits >= 16 && type.bits <= 64 && (!type.is_float() || d.form.mode == kAdd));

  const bool has_result = d.opcode() == "atom";
  std::size_t next = has_result ? 1 : 0;
  const std::vector<Slot> targets = has_result ? d.targets(0) : std::vector<Slot>{};
  const Slot base = d.base(next++);
  const std::vector<Slot> operands = d.sources(next++, type);
  const Slot second = d.form.mode == kCompareAndSwap ? d.source(next++, type) : d.constant(0);
  if (d.take("L2::cache_hint")) d.source(next, kB64);
  Decoder::support(operands.size() == count && (!has_result || targets.size() == count));
  // A vector is atomic element by element.
  for (unsigned i = 0; i < count; ++i) {
    d.form.skipped = i * type.bytes();
    d.emit(update, has_result ? std::vector{targets[i]} : targets, {operands[i], second, base});
  }
}

constexpr Opcode kAtomicOpcodes[] = {{"atom", decode_atomic}, {"red", decode_atomic}};

}  // namespace

Opcodes atomic_opcodes() {
  return kAtomicOpcodes;
}

}  // namespace lockstep::ptx
