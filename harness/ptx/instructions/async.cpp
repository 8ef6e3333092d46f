// cp.async and mbarrier. Until a copy is waited for, its target counts as never written.
#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"
#include "harness/ptx/machine/access.h"

namespace lockstep::ptx {
namespace {

/// The eight bytes of an mbarrier, whose layout is the card's secret. This is ours.
struct Mbarrier {
  U64 expected : 20;
  U64 pending : 20;
  S64 transfers : 23;
  U64 phase : 1;
};

enum class Change : unsigned { Arrive, ArriveAndDrop, Expect, Complete };

/// Returns the state before.
Mbarrier change_mbarrier(Warp& warp, Self self, unsigned lane, U64 address, Change change, U32 count) {
  Access access(warp, self, self.space, "updates");
  const Access::Place place = access.locate(lane, address, 8, 8);
  if (place.get(0, 8).unwritten != 0)
    warp.fail(Fault::Uninitialised, self, lane, "uses an mbarrier that was never initialised");
  const auto before = std::bit_cast<Mbarrier>(place.get(0, 8).bits);
  Mbarrier after = before;
  if (change == Change::ArriveAndDrop) after.expected -= count;
  if (change <= Change::ArriveAndDrop) after.pending -= count;
  if (change >= Change::Expect) after.transfers += change == Change::Expect ? S64{count} : -S64{count};
  if (after.pending == 0 && after.transfers == 0)
    after = {after.expected, after.expected, 0, before.phase ^ 1U};
  access.wrote(lane, place, 8, access.put(lane, place, 0, 8, {std::bit_cast<U64>(after)}));
  return before;
}

const Lanes& addresses(Warp& warp, Self self, Slot slot, Mask lanes) {
  return Access(warp, self, self.space, "").addresses(slot, lanes);
}

void put_chunk(Access& access, unsigned lane, U64 address, unsigned bytes, const std::array<Value, 2>& data) {
  const Access::Place place = access.locate(lane, address, bytes, bytes);
  bool has_changed = access.put(lane, place, 0, std::min(bytes, 8U), data[0]);
  if (bytes > 8) has_changed = access.put(lane, place, 8, 8, data[1]) || has_changed;
  access.touch(lane, place, bytes, has_changed ? Touch::Write : Touch::Rewrite);
}

/// Bytes past the first `given` are zero.
std::array<Value, 2> get_chunk(Access& access, unsigned lane, U64 address, unsigned given,
                               unsigned alignment) {
  if (given == 0) return {};
  const Access::Place place = access.locate(lane, address, given, alignment);
  access.touch(lane, place, given, Touch::Read);
  return {place.get(0, std::min(given, 8U)), given > 8 ? place.get(8, given - 8) : Value{}};
}

/// in: target, source, and how many bytes to read.
void start_copy(Warp& warp, Self self, Mask lanes) {
  Access to(warp, self, Space::Shared, "writes");
  Access from(warp, self, Space::Global, "reads");
  const Lanes& targets = to.addresses(self.in[0], lanes);
  const Lanes& given = warp.decided(self, self.in[2], lanes, 32, "takes a size from");
  constexpr Value kUnwritten{0x0101'0101'0101'0101U * kJunk, ~U64{0}};
  for (const unsigned lane : Each{lanes}) {
    const unsigned bytes = std::min(from_bits<U32>(given[lane]), self.alignment);
    const U64 source = from.addresses(self.in[1], bytes > 0 ? bit(lane) : 0)[lane];
    warp.copies[lane].push_back(
        {&self, targets[lane], get_chunk(from, lane, source, bytes, self.alignment), warp.copy_groups[lane]});
    put_chunk(to, lane, targets[lane], self.alignment, {kUnwritten, kUnwritten});
  }
}

void commit_copies(Warp& warp, Self /*self*/, Mask lanes) {
  for (const unsigned lane : Each{lanes}) ++warp.copy_groups[lane];
}

/// mode: how many of the latest groups may stay under way.
void finish_copies(Warp& warp, Self self, Mask lanes) {
  for (const unsigned lane : Each{lanes}) {
    std::erase_if(warp.copies[lane], [&](const PendingCopy& copy) {
      if (warp.copy_groups[lane] - copy.group <= self.mode) return false;
      Access to(warp, *copy.instruction, Space::Shared, "writes");
      put_chunk(to, lane, copy.target, copy.instruction->alignment, copy.data);
      return true;
    });
  }
}

/// in: target, source, bytes, and for a target in shared memory, the mbarrier. It is done at once.
void copy_in_bulk(Warp& warp, Self self, Mask lanes) {
  const bool has_barrier = self.in.size() == 4;
  Access to(warp, self, has_barrier ? Space::Shared : Space::Global, "writes");
  Access from(warp, self, static_cast<Space>(self.mode), "reads");
  const Lanes& targets = to.addresses(self.in[0], lanes);
  const Lanes& sources = from.addresses(self.in[1], lanes);
  const Lanes& sizes = warp.decided(self, self.in[2], lanes, 32, "takes a size from");
  for (const unsigned lane : Each{lanes}) {
    const auto bytes = from_bits<U32>(sizes[lane]);
    if (bytes % 16 != 0)
      warp.fail(Fault::Misaligned, self, lane,
                fmt::format("copies {} bytes, which is no multiple of 16", bytes));
    for (U64 at = 0; at < bytes; at += 16)
      put_chunk(to, lane, targets[lane] + at, 16, get_chunk(from, lane, sources[lane] + at, 16, 16));
    if (!has_barrier) continue;
    warp.grid().order().release(warp.clock, true);
    change_mbarrier(warp, self, lane, addresses(warp, self, self.in[3], lanes)[lane], Change::Complete,
                    bytes);
  }
}

/// in: the mbarrier, and a count.
void update_mbarrier(Warp& warp, Self self, Mask lanes) {
  const Lanes& where = addresses(warp, self, self.in[0], lanes);
  for (const unsigned lane : Each{lanes}) {
    const Mbarrier before = change_mbarrier(warp, self, lane, where[lane], static_cast<Change>(self.mode),
                                            from_bits<U32>(warp.read(self.in[1])[lane]));
    if (!self.out.empty()) warp.set(self.out[0], lane, {std::bit_cast<U64>(before)}, 0);
  }
}

/// in: the mbarrier, and with mode 1 a parity, or else a state.
void test_mbarrier(Warp& warp, Self self, Mask lanes) {
  Access access(warp, self, self.space, "reads");
  const Lanes& where = access.addresses(self.in[0], lanes);
  for (const unsigned lane : Each{lanes}) {
    const Value state = access.load(lane, where[lane], 8);
    if (state.unwritten != 0)
      warp.fail(Fault::Uninitialised, self, lane, "uses an mbarrier that was never initialised");
    const U64 awaited = warp.read(self.in[1])[lane];
    const bool is_over = std::bit_cast<Mbarrier>(state.bits).phase !=
                         (self.mode == 1 ? awaited & 1 : std::bit_cast<Mbarrier>(awaited).phase);
    is_over ? warp.grid().order().acquire(warp.clock) : warp.note_poll(where[lane]);
    warp.set(self.out[0], lane, {is_over ? 1U : 0U}, 0);
  }
}

void initialise_mbarrier(Warp& warp, Self self, Mask lanes) {
  Access access(warp, self, self.space, "writes");
  const Lanes& where = access.addresses(self.in[0], lanes);
  for (const unsigned lane : Each{lanes}) {
    const U64 count = warp.read(self.in[1])[lane] & low_bits(20);
    access.store(lane, where[lane], 8, {std::bit_cast<U64>(Mbarrier{count, count, 0, 0})});
  }
}

void emit_change(Decoder& d, Change change, std::vector<Slot> out, Slot barrier, Slot count) {
  d.form.mode = static_cast<unsigned>(change);
  d.emit(update_mbarrier, std::move(out), {barrier, count});
}

void decode_mbarrier(Decoder& d) {
  enum { kInit, kInvalidate, kArrive, kDrop, kExpect, kComplete, kTest, kTry };
  const unsigned what = d.need_one_of(
      {"init", "inval", "arrive", "arrive_drop", "expect_tx", "complete_tx", "test_wait", "try_wait"});
  take_ordering(d);
  d.form.space = d.take_space();
  d.form.is_strong = what != kInit;
  Decoder::support(d.take("b64"));
  if (what == kInit) return d.emit(initialise_mbarrier, {}, {d.address(0), d.source(1, kB32)});
  if (what == kInvalidate) return d.ignore_the_rest();
  if (what == kExpect || what == kComplete)
    return emit_change(d, what == kExpect ? Change::Expect : Change::Complete, {}, d.address(0),
                       d.source(1, kB32));
  const Slot barrier = d.address(1);
  if (what >= kTest) {
    d.form.mode = d.take("parity") ? 1 : 0;
    if (d.operand_count() == 4) d.source(3, kB32);  // How long the card may wait.
    return d.emit(test_mbarrier, {d.target(0)}, {barrier, d.source(2, kB64)});
  }
  d.take("noComplete");
  Slot count = d.operand_count() > 2 ? d.source(2, kB32) : d.constant(1);
  if (d.take("expect_tx")) emit_change(d, Change::Expect, {}, barrier, std::exchange(count, d.constant(1)));
  emit_release(d, {.releases = true});
  emit_change(d, what == kDrop ? Change::ArriveAndDrop : Change::Arrive, {d.target(0)}, barrier, count);
}

void decode_bulk_copy(Decoder& d) {
  Decoder::support(!d.has("tensor"));
  if (d.take_one_of({"commit_group", "wait_group", "prefetch"})) return d.ignore_the_rest();
  const Space to = d.take_space();
  d.form.mode = static_cast<unsigned>(d.take_space());
  d.form.space = Space::Shared;
  d.form.is_strong = true;
  std::vector<Slot> in{d.address(0), d.address(1), d.source(2, kB32)};
  Decoder::support(d.take(to == Space::Shared ? "mbarrier::complete_tx::bytes" : "bulk_group"));
  if (to == Space::Shared) in.push_back(d.address(3));
  if (d.take("L2::cache_hint")) d.source(in.size(), kB64);
  d.emit(copy_in_bulk, {}, in);
}

void finish_all_copies(Decoder& d) {
  d.emit(commit_copies, {}, {});
  d.emit(finish_copies, {}, {});
}

void decode_copy(Decoder& d) {
  Decoder::support(d.take("async"));
  if (d.take("bulk")) return decode_bulk_copy(d);
  if (d.take("commit_group")) return d.emit(commit_copies, {}, {});
  if (d.take("wait_all")) return finish_all_copies(d);
  if (d.take("wait_group")) {
    d.form.mode = static_cast<U32>(d.operand(0).bits);
    return d.emit(finish_copies, {}, {});
  }
  if (d.take("mbarrier")) {
    Decoder::support(d.take("arrive") && d.take("b64"));
    finish_all_copies(d);
    emit_release(d, {.releases = true});
    d.form.space = d.take_space();
    d.form.is_strong = true;
    // Without .noinc it adds one to what is awaited before it arrives.
    return emit_change(d, Change::Arrive, {}, d.address(0), d.constant(d.take("noinc") ? 1 : 0));
  }
  d.need_one_of({"ca", "cg"});
  d.take_one_of({"L2::64B", "L2::128B", "L2::256B"});
  Decoder::support(d.take_space() == Space::Shared && d.take_space() == Space::Global);
  const U64 bytes = d.operand(2).bits;
  Decoder::support(bytes == 4 || bytes == 8 || bytes == 16);
  d.form.alignment = static_cast<U32>(bytes);
  const std::size_t hints = d.take("L2::cache_hint") ? 1 : 0;
  if (hints > 0) d.source(d.operand_count() - 1, kB64);
  Slot given = d.constant(bytes);
  if (d.operand_count() > 3 + hints) {
    const Variable* declared = d.variable(d.operand(3));
    given = declared != nullptr && declared->type.kind == Type::Predicate
                ? d.emit(lanewise([](bool ignores_source) { return ignores_source ? 0 : 16; }), d.temporary(),
                         {d.source(3, kB32)})
                : d.source(3, kB32);
  }
  d.emit(start_copy, {}, {d.address(0), d.address(1), given});
}

constexpr Opcode kAsyncOpcodes[] = {{"cp", decode_copy}, {"mbarrier", decode_mbarrier}};

}  // namespace

Opcodes async_opcodes() {
  return kAsyncOpcodes;
}

}  // namespace lockstep::ptx
