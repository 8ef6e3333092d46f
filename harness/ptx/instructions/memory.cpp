// Loads, stores, fences and addresses.
#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"
#include "harness/ptx/machine/access.h"

namespace lockstep::ptx {
namespace {

template <class T>
void load(Warp& warp, Self self, Mask lanes) {
  Access access(warp, self, self.space, "reads");
  const Lanes& addresses = access.addresses(self.in[0], lanes);
  const auto count = static_cast<unsigned>(self.out.size());
  const unsigned bytes = count * sizeof(T);
  const Touch touch = self.is_strong ? Touch::StrongRead : Touch::Read;
  std::array<Lanes*, 4> out{};
  for (unsigned i = 0; i < count; ++i) out[i] = &warp.write(self.out[i], lanes);
  U64 previous = 0;
  unsigned repeats = 0;
  for (const unsigned lane : Each{lanes}) {
    const U64 address = addresses[lane] + self.offset;
    const Access::Place place = access.locate(lane, address, bytes, self.alignment, self.skipped);
    // Two readers of an address are enough for any write to race with one.
    repeats = address == previous ? repeats + 1 : 0;
    previous = address;
    if (repeats < 2) access.touch(lane, place, bytes, touch);
    for (unsigned i = 0; i < count; ++i) {
      const Value value = place.get(i * sizeof(T), sizeof(T));
      (*out[i])[lane] = to_bits(static_cast<T>(value.bits));
      if (value.unwritten != 0)
        warp.taint(self.out[i], lane, to_bits(static_cast<T>(value.unwritten)), self.site);
    }
  }
  if (!self.is_strong) return;
  warp.note_poll(previous);
  warp.grid().order().acquire(warp.clock);
}

/// Every thread reads the same, and nothing writes it.
template <class T>
void load_parameter(Warp& warp, Self self, Mask lanes) {
  Access access(warp, self, self.space, "reads");
  const auto count = static_cast<unsigned>(self.out.size());
  const Access::Place place = access.locate(first_of(lanes), warp.read(self.in[0])[0] + self.offset,
                                            count * sizeof(T), self.alignment, self.skipped);
  for (unsigned i = 0; i < count; ++i) {
    const U64 bits = to_bits(static_cast<T>(place.get(i * sizeof(T), sizeof(T)).bits));
    Lanes& out = warp.write(self.out[i], lanes);
    if (lanes == kAllLanes) out.fill(bits);
    for (const unsigned lane : Each{lanes == kAllLanes ? 0 : lanes}) out[lane] = bits;
  }
}

template <unsigned Bytes>
void store(Warp& warp, Self self, Mask lanes) {
  Access access(warp, self, self.space, "writes");
  const Lanes& addresses = access.addresses(self.in.back(), lanes);
  const auto count = static_cast<unsigned>(self.in.size() - 1);
  for (const unsigned lane : Each{lanes}) {
    const Access::Place place =
        access.locate(lane, addresses[lane] + self.offset, count * Bytes, self.alignment);
    bool has_changed = false;
    for (unsigned i = 0; i < count; ++i)
      has_changed =
          access.put(lane, place, i * Bytes, Bytes, warp.get(self.in[i], lane), self.in[i]) || has_changed;
    access.wrote(lane, place, count * Bytes, has_changed);
  }
}

/// Returns how many registers the access has.
unsigned take_access(Decoder& d) {
  const Ordering ordering = take_ordering(d);
  d.form.is_strong = d.take("volatile") || ordering.is_given || d.form.is_strong;
  emit_release(d, ordering);
  d.form.space = d.take_space();
  while (d.take_one_of({"weak", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1::evict_normal",
                        "L1::evict_unchanged", "L1::evict_first", "L1::evict_last", "L1::no_allocate",
                        "L2::64B", "L2::128B", "L2::256B"})) {
  }
  if (d.take("L2::cache_hint")) d.source(2, kB64);
  const auto vector = d.take_one_of({"v2", "v4"});
  unsigned count = vector ? 2U << *vector : 1;
  d.form.type = d.take_type();
  if (d.form.type.bits == 128) {
    d.form.type = kB64;
    count *= 2;
  }
  d.form.alignment = count * d.form.type.bytes();
  Decoder::support(d.form.alignment > 0 && d.form.alignment <= 16);
  return count;
}

template <class T>
Effect load_of(bool is_parameter) {
  return is_parameter ? load_parameter<T> : load<T>;
}

void decode_load(Decoder& d) {
  const unsigned count = take_access(d);
  const std::vector<Slot> targets = d.targets(0);
  Decoder::support(targets.size() == count);
  const Slot base = d.base(1);
  const Variable* variable = d.variable(d.operand(1));
  const bool is_parameter = variable != nullptr && variable->space == Space::Parameter &&
                            is_in(kParameterWindow, d.linker().address(*variable));
  const Effect unsigned_loads[] = {load_of<std::uint8_t>(is_parameter), load_of<std::uint16_t>(is_parameter),
                                   load_of<U32>(is_parameter), load_of<U64>(is_parameter)};
  const Effect signed_loads[] = {load_of<std::int8_t>(is_parameter), load_of<std::int16_t>(is_parameter),
                                 load_of<S32>(is_parameter), unsigned_loads[3]};
  d.form.is_vector_load = count > 1;
  d.emit((d.form.type.kind == Type::Signed ? signed_loads
                                           : unsigned_loads)[std::countr_zero(d.form.type.bytes())],
         targets, {base});
}

void decode_store(Decoder& d) {
  const unsigned count = take_access(d);
  std::vector<Slot> in = d.sources(1, d.form.type);
  Decoder::support(in.size() == count);
  in.push_back(d.base(0));
  constexpr Effect kStores[] = {store<1>, store<2>, store<4>, store<8>};
  d.emit(kStores[std::countr_zero(d.form.type.bytes())], {}, in);
}

void convert_address(Decoder& d) {
  const bool is_to_space = d.take("to");
  const Space space = d.take_space();
  d.form.type = d.take_type();
  Decoder::support(d.form.type.bits == 64);
  if (space != Space::Shared) return d.emit(copy_of_one(), 1);
  d.emit(is_to_space ? lanewise([](U32 address) { return address; })
                     : lanewise([](U32 address) { return kSharedWindow + address; }),
         1);
}

void is_in_space(Decoder& d) {
  d.form.mode = d.has("shared::cluster") ? 1 : 0;
  d.form.space = d.take_space();
  Decoder::support(d.form.space == Space::Global || d.form.space == Space::Shared ||
                   d.form.space == Space::Local);
  d.emit(lanewise([](Self self, U64 address, U64 own_rank) {
           if (!is_in(kSharedWindow, address))
             return self.space == (is_in(kLocalWindow, address) ? Space::Local : Space::Global);
           const U64 rank = (address - kSharedWindow) >> kRankShift;
           return self.space == Space::Shared && (self.mode == 1 || rank == 0 || rank == own_rank + 1);
         }),
         d.target(0), {d.source(1, kB64), d.linker().special("%cluster_ctarank")});
}

void map_to_rank(Decoder& d) {
  d.take_space();
  d.form.type = d.take_type();
  d.emit(lanewise([](U64 address, U32 rank) {
           return (address & ~(U64{31} << kRankShift)) | U64{std::min(rank, card::kClusterSize) + 1}
                                                             << kRankShift;
         }),
         2);
}

void rank_of_address(Decoder& d) {
  d.take_space();
  const Slot address = d.source(1, d.take_type());
  d.emit(lanewise(
             [](U32 at, U32 own_rank) { return at >> kRankShift == 0 ? own_rank : (at >> kRankShift) - 1; }),
         d.target(0), {address, d.linker().special("%cluster_ctarank")});
}

void fence(Decoder& d) {
  // The interpreter has one view of memory, so these order nothing.
  if (d.has("proxy") || d.has("mbarrier_init")) return d.ignore_the_rest();
  d.take_one_of({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  const bool only_acquires = d.has("acquire");
  Ordering ordering = take_ordering(d);
  ordering.releases = !only_acquires;
  emit_release(d, ordering);
}

/// For hints to the caches.
void ignore_hint(Decoder& d) {
  d.ignore_the_rest();
}

void create_policy(Decoder& d) {
  d.emit(copy_of_one(), d.target(0), {d.constant(0)});
  d.ignore_the_rest();
}

constexpr Opcode kMemoryOpcodes[] = {{"ld", decode_load},
                                     {"ldu", decode_load},
                                     {"st", decode_store},
                                     {"cvta", convert_address},
                                     {"isspacep", is_in_space},
                                     {"mapa", map_to_rank},
                                     {"getctarank", rank_of_address},
                                     {"fence", fence},
                                     {"membar", fence},
                                     {"prefetch", ignore_hint},
                                     {"prefetchu", ignore_hint},
                                     {"applypriority", ignore_hint},
                                     {"createpolicy", create_policy}};

}  // namespace

Ordering take_ordering(Decoder& decoder) {
  const auto semantics = decoder.take_one_of({"relaxed", "acquire", "release", "acq_rel", "sc"});
  const auto scope = decoder.take_one_of({"cta", "cluster", "gpu", "gl", "sys"});
  return {semantics.has_value(), semantics >= 2U, scope != 0U};
}

void emit_release(Decoder& decoder, Ordering ordering) {
  if (!ordering.releases) return;
  constexpr Effect kInBlock = [](Warp& warp, Self, Mask) { warp.grid().order().release(warp.clock, false); };
  constexpr Effect kBeyond = [](Warp& warp, Self, Mask) { warp.grid().order().release(warp.clock, true); };
  decoder.emit(ordering.reaches_beyond_block ? kBeyond : kInBlock, {}, {});
}

Opcodes memory_opcodes() {
  return kMemoryOpcodes;
}

}  // namespace lockstep::ptx
