// mma, wmma and the moves of their fragments. A sum is exact until it is rounded once, which tensor cores
// only come near.
#include <algorithm>
#include <cmath>

#include "harness/ptx/instructions/formats.h"
#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"
#include "harness/ptx/machine/access.h"

namespace lockstep::ptx {
namespace {

struct Position {
  unsigned row;
  unsigned column;
};

/// How a matrix lies in the registers of a warp. B is held as its transpose, so both factors have k columns.
struct Fragment {
  Type type;
  unsigned rows = 0;
  unsigned columns = 0;
  unsigned run = 0;  ///< Neighbours in a row that one lane holds. 0 for wmma, whose layout is ours to choose.
  unsigned registers = 0;

  [[nodiscard]] unsigned per_register() const { return std::max(32U / type.bits, 1U); }
  [[nodiscard]] unsigned elements() const { return registers * per_register(); }
  [[nodiscard]] unsigned shift(unsigned element) const { return element % per_register() * type.bits; }

  [[nodiscard]] Position position(unsigned lane, unsigned element) const {
    if (run == 0) {
      const unsigned index = (lane * elements() + element) % (rows * columns);
      return {index / columns, index % columns};
    }
    const unsigned tile = element / run;
    return {lane / 4 + 8 * (tile % (rows / 8)),
            lane % 4 * run + element % run + 4 * run * (tile / (rows / 8))};
  }
};

enum Role : unsigned { kA, kB, kC };

/// In Instruction::mode.
struct Shape {
  std::uint8_t m;
  std::uint8_t n;
  std::uint8_t k;
  bool is_opaque;
};

Fragment fragment_of(Shape shape, Role role, Type type) {
  Fragment fragment{type, role == kB ? shape.n : shape.m, role == kC ? shape.n : shape.k};
  fragment.run = shape.is_opaque ? 0 : role == kC ? 2 : fragment.per_register();
  // wmma's halves come in eight registers, whatever the shape.
  fragment.registers = shape.is_opaque && role != kC && type == kF16
                           ? 8
                           : fragment.rows * fragment.columns / kLanes / fragment.per_register();
  return fragment;
}

struct Matrix {
  std::array<double, 512> values;
  Mask doubtful_rows = 0;
  std::array<bool, 512> is_unwritten;
};

void gather(const Warp& warp, const Slot* slots, const Fragment& fragment, Matrix& matrix, Site& origin) {
  for (unsigned element = 0; element < fragment.elements(); ++element) {
    const Slot slot = slots[element / fragment.per_register()];
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const Value value = warp.get(slot, lane);
      const U64 bits = value.bits >> fragment.shift(element);
      const auto [row, column] = fragment.position(lane, element);
      const unsigned at = row * fragment.columns + column;
      matrix.values[at] = fragment.type.is_float()
                              ? widen(bits, fragment.type)
                              : static_cast<double>(static_cast<S64>(extended(bits, fragment.type)));
      matrix.is_unwritten[at] =
          (value.unwritten >> fragment.shift(element) & low_bits(fragment.type.bits)) != 0;
      if (!matrix.is_unwritten[at]) continue;
      matrix.doubtful_rows |= bit(row);
      origin = warp.origin(slot);
    }
  }
}

void require_whole_warp(const Warp& warp, Self self, Mask lanes) {
  if (lanes != kAllLanes)
    warp.fail(Fault::DivergentBarrier, self, first_of(lanes),
              fmt::format("needs the whole warp, but lane {} has ended", first_of(~lanes)));
}

bool multiply(Warp& warp, Self self, Mask lanes, const Offer& /*offer*/) {
  require_whole_warp(warp, self, lanes);
  const auto shape = std::bit_cast<Shape>(self.mode);
  const Type types[] = {self.source_type, self.other_types[0], self.other_types[1]};
  std::array<Matrix, 3> in;
  Site origin = 0;
  const Slot* slots = self.in.data();
  for (const Role role : {kA, kB, kC}) {
    const Fragment fragment = fragment_of(shape, role, types[role]);
    gather(warp, slots, fragment, in[role], origin);
    slots += fragment.registers;
  }
  const Fragment result = fragment_of(shape, kC, self.type);
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    std::array<Value, 8> registers{};
    for (unsigned element = 0; element < result.elements(); ++element) {
      const auto [row, column] = result.position(lane, element);
      const double* a = &in[kA].values[std::size_t{row} * shape.k];
      const double* b = &in[kB].values[std::size_t{column} * shape.k];
      double sum = in[kC].values[row * shape.n + column];
      for (unsigned i = 0; i < shape.k; ++i)
        sum = self.type == kF64 ? std::fma(a[i], b[i], sum) : sum + a[i] * b[i];
      if (self.saturates) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
      const bool is_unwritten = has(in[kA].doubtful_rows, row) || has(in[kB].doubtful_rows, column) ||
                                in[kC].is_unwritten[row * shape.n + column];
      Value& value = registers[element / result.per_register()];
      value.bits |= (self.type.is_float() ? narrow(sum, self.type) : to_bits(static_cast<S64>(sum)))
                    << result.shift(element);
      if (is_unwritten) value.unwritten |= low_bits(self.type.bits) << result.shift(element);
    }
    for (unsigned i = 0; i < result.registers; ++i) warp.set(self.out[i], lane, registers[i], origin);
  }
  return true;
}

/// For wmma. in: the fragment if it is stored, the address, and the stride.
template <bool Stores>
bool move_fragment(Warp& warp, Self self, Mask lanes, const Offer& /*offer*/) {
  require_whole_warp(warp, self, lanes);
  const Fragment fragment =
      fragment_of(std::bit_cast<Shape>(self.mode), static_cast<Role>(self.role), self.type);
  Access access(warp, self, self.space, Stores ? "writes" : "reads");
  const std::size_t first = Stores ? fragment.registers : 0;
  const U64 start = access.addresses(self.in[first], lanes)[0];
  const U64 stride =
      from_bits<U32>(warp.decided(self, self.in[first + 1], lanes, 32, "takes its stride from")[0]);
  const unsigned bytes = self.type.bytes();
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    for (unsigned i = 0; i < fragment.registers; ++i) {
      Value whole = Stores ? warp.get(self.in[i], lane) : Value{};
      for (unsigned element = i * fragment.per_register(); element < (i + 1) * fragment.per_register();
           ++element) {
        const auto [row, column] = fragment.position(lane, element);
        const U64 address =
            start + (self.is_transposed ? column * stride + row : row * stride + column) * bytes;
        const unsigned shift = fragment.shift(element);
        if (Stores) {
          access.store(lane, address, bytes, {whole.bits >> shift, whole.unwritten >> shift}, self.in[i]);
        } else {
          const Value part = access.load(lane, address, bytes);
          whole = {whole.bits | part.bits << shift, whole.unwritten | part.unwritten << shift};
        }
      }
      if (!Stores) warp.set(self.out[i], lane, whole, self.site);
    }
  }
  warp.grid().order().meet_in_warp(warp.clock, lanes, true);
  return true;
}

/// The value of a lane after an 8 × 8 matrix of halves is transposed.
Value transposed(const std::array<Value, kLanes>& values, unsigned lane) {
  Value result;
  for (unsigned half = 0; half < 2; ++half) {
    const Value from = values[(lane % 4 * 2 + half) * 4 + lane / 8];
    const unsigned shift = lane / 4 % 2 * 16;
    result.bits |= (from.bits >> shift & 0xffff) << (16 * half);
    result.unwritten |= (from.unwritten >> shift & 0xffff) << (16 * half);
  }
  return result;
}

/// ldmatrix and stmatrix. in: the address of one row, and any matrices to store.
template <bool Stores>
bool move_rows(Warp& warp, Self self, Mask lanes, const Offer& /*offer*/) {
  require_whole_warp(warp, self, lanes);
  Access access(warp, self, self.space, Stores ? "writes" : "reads");
  const Lanes addresses = access.addresses(self.in[0], static_cast<Mask>(low_bits(8 * self.mode)));
  for (unsigned matrix = 0; matrix < self.mode; ++matrix) {
    std::array<Value, kLanes> values;
    for (unsigned lane = 0; Stores && lane < kLanes; ++lane)
      values[lane] = warp.get(self.in[1 + matrix], lane);
    for (unsigned row = 0; row < 8; ++row) {
      const unsigned giver = 8 * matrix + row;
      const Access::Place place = access.locate(giver, addresses[giver], 16, 16);
      bool has_changed = false;
      for (unsigned lane = 4 * row; lane < 4 * row + 4; ++lane) {
        if (!Stores) values[lane] = place.get(lane % 4 * 4, 4);
        if (Stores && access.put(giver, place, lane % 4 * 4, 4,
                                 self.is_transposed ? transposed(values, lane) : values[lane]))
          has_changed = true;
      }
      Stores ? access.wrote(giver, place, 16, has_changed) : access.touch(giver, place, 16, Touch::Read);
    }
    for (unsigned lane = 0; !Stores && lane < kLanes; ++lane)
      warp.set(self.out[matrix], lane, self.is_transposed ? transposed(values, lane) : values[lane],
               self.site);
  }
  warp.grid().order().meet_in_warp(warp.clock, lanes, true);
  return true;
}

bool transpose(Warp& warp, Self self, Mask lanes, const Offer& offer) {
  require_whole_warp(warp, self, lanes);
  std::array<Value, kLanes> values;
  for (unsigned lane = 0; lane < kLanes; ++lane) values[lane] = offer.of(lane);
  for (unsigned lane = 0; lane < kLanes; ++lane)
    warp.set(self.out[0], lane, transposed(values, lane), offer.origin);
  return true;
}

void emit_aligned(Decoder& d, Finish finish, std::vector<Slot> out, std::vector<Slot> in) {
  Decoder::support(d.take("sync") && d.take("aligned"));
  d.form.is_aligned = true;
  d.emit(finish, d.constant(kAllLanes), std::move(out), std::move(in));
}

Shape take_shape(Decoder& d) {
  constexpr Shape kShapes[] = {{8, 8, 4, false},   {8, 8, 16, false},  {16, 8, 4, false}, {16, 8, 8, false},
                               {16, 8, 16, false}, {16, 8, 32, false}, {16, 16, 8, true}, {16, 16, 16, true},
                               {8, 32, 16, true},  {32, 8, 16, true}};
  Shape shape = kShapes[d.need_one_of({"m8n8k4", "m8n8k16", "m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32",
                                       "m16n16k8", "m16n16k16", "m8n32k16", "m32n8k16"})];
  Decoder::support(!shape.is_opaque || d.opcode() == "wmma");
  shape.is_opaque = d.opcode() == "wmma";
  d.form.mode = std::bit_cast<U32>(shape);
  return shape;
}

/// Checks that the operand is such a fragment.
std::vector<Slot> checked(std::vector<Slot> slots, Shape shape, Role role, Type type) {
  Decoder::support(type.count == 1 && type.bits >= (role == kC ? 16 : 8) && type.bits <= 64);
  const Fragment fragment = fragment_of(shape, role, type);
  Decoder::support(!slots.empty() && slots.size() <= 8 && slots.size() == fragment.registers &&
                   (shape.is_opaque || fragment.columns % (4 * fragment.run) == 0));
  return slots;
}

void decode_product(Decoder& d) {
  const Shape shape = take_shape(d);
  // wmma's loads have dealt with the layouts.
  Decoder::support(d.need_one_of({"row", "col"}) == 0 || shape.is_opaque);
  Decoder::support(d.need_one_of({"row", "col"}) == 1 || shape.is_opaque);
  d.form.type = d.take_type();
  d.form.saturates = d.form.type.is_integer() && d.take("satfinite");
  d.take("rn");
  const Type second = d.take_type();
  const bool names_factors = d.has_type();
  d.form.source_type = names_factors ? second : kF16;
  d.form.other_types = {names_factors ? d.take_type() : kF16, names_factors ? d.take_type() : second};
  const Type types[] = {d.form.source_type, d.form.other_types[0], d.form.other_types[1]};
  std::vector<Slot> in;
  for (const Role role : {kA, kB, kC})
    std::ranges::copy(checked(d.sources(1 + role, types[role]), shape, role, types[role]),
                      std::back_inserter(in));
  emit_aligned(d, multiply, checked(d.targets(0), shape, kC, d.form.type), in);
}

void decode_wmma(Decoder& d) {
  if (d.take("mma")) return decode_product(d);
  const bool stores = d.need_one_of({"load", "store"}) == 1;
  const auto role = static_cast<Role>(std::min(d.need_one_of({"a", "b", "c", "d"}), 2U));
  const Shape shape = take_shape(d);
  d.form.role = static_cast<std::uint8_t>(role);
  d.form.is_transposed = (d.need_one_of({"row", "col"}) == 1) != (role == kB);
  d.form.space = d.take_space();
  const Type type = d.form.type = d.take_type();
  const std::vector<Slot> registers = checked(stores ? d.sources(1, type) : d.targets(0), shape, role, type);
  const Fragment fragment = fragment_of(shape, role, type);
  std::vector<Slot> in = stores ? registers : std::vector<Slot>{};
  in.push_back(d.address(stores ? 0 : 1));
  in.push_back(d.operand_count() > 2 ? d.source(2, kB32)
                                     : d.constant(d.form.is_transposed ? fragment.rows : fragment.columns));
  emit_aligned(d, stores ? move_fragment<true> : move_fragment<false>,
               stores ? std::vector<Slot>{} : registers, in);
}

void decode_rows(Decoder& d) {
  Decoder::support(d.take("m8n8") && d.take("b16"));
  d.form.is_transposed = d.take("trans");
  if (d.opcode() == "movmatrix") return emit_aligned(d, transpose, {d.target(0)}, {d.source(1, kB32)});
  const bool stores = d.opcode() == "stmatrix";
  d.form.mode = 1U << d.need_one_of({"x1", "x2", "x4"});
  d.form.space = d.take_space();
  std::vector<Slot> registers = stores ? d.sources(1, kB32) : d.targets(0);
  Decoder::support(registers.size() == d.form.mode);
  if (!stores) return emit_aligned(d, move_rows<false>, registers, {d.address(1)});
  registers.insert(registers.begin(), d.address(0));
  emit_aligned(d, move_rows<true>, {}, registers);
}

constexpr Opcode kMatrixOpcodes[] = {{"mma", decode_product},
                                     {"wmma", decode_wmma},
                                     {"ldmatrix", decode_rows},
                                     {"stmatrix", decode_rows},
                                     {"movmatrix", decode_rows}};

}  // namespace

Opcodes matrix_opcodes() {
  return kMatrixOpcodes;
}

}  // namespace lockstep::ptx
