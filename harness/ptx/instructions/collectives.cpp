// What the lanes of a warp do together.
#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"
#include "harness/ptx/machine/warp.h"

namespace lockstep::ptx {
namespace {

constexpr U64 kUnknown = ~U64{0};

/// Gives the lanes a result, and a predicate if the instruction has a place for one.
bool answer(Warp& warp, Self self, Mask lanes, Value result, Site origin, Value predicate = {}) {
  for (const unsigned lane : Each{lanes}) {
    warp.set(self.out[0], lane, result, origin);
    if (self.out.size() > 1) warp.set(self.out[1], lane, predicate, origin);
  }
  return true;
}

Mask unwritten_lanes(const Offer& offer, unsigned bits) {
  Mask lanes = 0;
  for (const unsigned lane : Each{offer.unwritten_lanes})
    lanes |= (offer.unwritten[lane] & low_bits(bits)) != 0 ? bit(lane) : 0;
  return lanes;
}

enum Direction : unsigned { kUp, kDown, kButterfly, kIndexed };

/// What a lane that is not there would give counts as never written.
template <Direction Which>
bool shuffle(Warp& warp, Self self, Mask lanes, const Offer& offer) {
  const Lanes& distances = warp.read(self.in[1]);
  const Lanes& limits = warp.read(self.in[2]);
  const Mask doubtful = warp.unwritten_lanes(self.in[1]);
  for (const unsigned lane : Each{lanes}) {
    const auto distance = static_cast<int>(distances[lane] % kLanes);
    const auto segment = static_cast<int>(limits[lane] >> 8 & 31);
    const int own = static_cast<int>(lane);
    const int limit = (own & segment) | (static_cast<int>(limits[lane] % kLanes) & ~segment);
    const int wanted = std::array{own - distance, own + distance, own ^ distance,
                                  (own & segment) | (distance & ~segment)}[Which];
    const bool is_inside = Which == kUp ? wanted >= limit : wanted <= limit;
    const auto source = static_cast<unsigned>(is_inside ? wanted : own);
    if (has(doubtful, lane) && warp.get(self.in[1], lane).unwritten % kLanes != 0) {
      warp.set(self.out[0], lane, {offer.bits[source], kUnknown}, warp.origin(self.in[1]));
    } else if (has(offer.present, source)) {
      warp.set(self.out[0], lane, offer.of(source), offer.origin);
    } else {
      warp.set(self.out[0], lane, {0xa5a5'a5a5, kUnknown}, self.site);
    }
    if (self.out.size() > 1) warp.set(self.out[1], lane, {is_inside ? 1U : 0U}, 0);
  }
  return true;
}

bool vote(Warp& warp, Self self, Mask lanes, const Offer& offer) {
  Mask ayes = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) ayes |= static_cast<Mask>(offer.bits[lane] & 1) << lane;
  ayes &= offer.present;
  const Mask doubtful = unwritten_lanes(offer, 1);
  const auto outcome = [&](Mask votes) -> U64 {
    const bool all = votes == offer.present;
    return std::array<U64, 4>{all, votes != 0, all || votes == 0, votes}[self.mode];
  };
  return answer(warp, self, lanes, {outcome(ayes), outcome(ayes | doubtful) ^ outcome(ayes & ~doubtful)},
                offer.origin);
}

bool match(Warp& warp, Self self, Mask lanes, const Offer& offer) {
  const Mask doubtful = unwritten_lanes(offer, self.type.bits);
  while (lanes != 0) {
    const unsigned first = first_of(lanes);
    Mask alike = 0;
    for (const unsigned lane : Each{offer.present})
      alike |= extended(offer.bits[lane] ^ offer.bits[first], self.type) == 0 ? bit(lane) : 0;
    if (self.mode == 1) {
      const bool all = alike == offer.present;
      return answer(warp, self, lanes, {all ? alike : 0, doubtful != 0 ? kUnknown : 0}, offer.origin,
                    {all ? 1U : 0U, doubtful != 0 ? 1U : 0U});
    }
    answer(warp, self, lanes & alike & ~doubtful, {alike, doubtful}, offer.origin);
    answer(warp, self, lanes & alike & doubtful, {alike, kUnknown}, offer.origin);
    lanes &= ~alike;
  }
  return true;
}

bool reduce(Warp& warp, Self self, Mask lanes, const Offer& offer) {
  const auto value_of = [&](unsigned lane) {
    return static_cast<S64>(extended(offer.bits[lane], self.type));
  };
  S64 total = value_of(first_of(offer.present));
  for (const unsigned lane : Each{offer.present & (offer.present - 1)}) {
    const S64 value = value_of(lane);
    total = std::array{total + value, std::min(total, value), std::max(total, value),
                       total & value, total | value,          total ^ value}[self.mode];
  }
  return answer(warp, self, lanes, {to_bits(total), unwritten_lanes(offer, 32) != 0 ? kUnknown : 0},
                offer.origin);
}

bool elect(Warp& warp, Self self, Mask lanes, const Offer& offer) {
  const unsigned leader = first_of(offer.present);
  answer(warp, self, lanes & bit(leader), {leader}, 0, {1});
  return answer(warp, self, lanes & ~bit(leader), {leader}, 0, {0});
}

/// The operands are the results, `operands` values, and the mask.
void emit_meeting(Decoder& d, Finish finish, std::size_t operands) {
  Decoder::support(d.take("sync") && d.form.type.bits <= 64);
  std::vector<Slot> in;
  for (std::size_t i = 1; i <= operands; ++i) in.push_back(d.source(i, d.form.type));
  const std::vector<Slot> out = d.targets(0);
  Decoder::support(out.size() == 1 || out.size() == 2);
  d.emit(finish, d.source(operands + 1, kB32), out, in);
}

void decode_shuffle(Decoder& d) {
  constexpr Finish kShuffles[] = {shuffle<kUp>, shuffle<kDown>, shuffle<kButterfly>, shuffle<kIndexed>};
  d.form.type = d.take_type();
  emit_meeting(d, kShuffles[d.need_one_of({"up", "down", "bfly", "idx"})], 3);
}

void decode_vote(Decoder& d) {
  d.form.mode = d.need_one_of({"all", "any", "uni", "ballot"});
  d.take_type();
  d.form.type = {Type::Predicate, 1};
  emit_meeting(d, vote, 1);
}

void decode_match(Decoder& d) {
  d.form.mode = d.need_one_of({"any", "all"});
  d.form.type = d.take_type();
  emit_meeting(d, match, 1);
}

void decode_reduction(Decoder& d) {
  d.form.mode = d.need_one_of({"add", "min", "max", "and", "or", "xor"});
  d.form.type = d.take_type();
  Decoder::support(d.form.type.is_integer() && d.form.type.bits == 32);
  emit_meeting(d, reduce, 1);
}

void decode_election(Decoder& d) {
  emit_meeting(d, elect, 0);
}

void decode_active_mask(Decoder& d) {
  d.take_type();
  d.emit(+[](Warp& warp, Self self, Mask lanes) { answer(warp, self, lanes, {lanes}, 0); }, {d.target(0)},
         {});
}

constexpr Opcode kWarpOpcodes[] = {{"shfl", decode_shuffle},   {"vote", decode_vote},
                                   {"match", decode_match},    {"redux", decode_reduction},
                                   {"elect", decode_election}, {"activemask", decode_active_mask}};

}  // namespace

Opcodes warp_opcodes() {
  return kWarpOpcodes;
}

}  // namespace lockstep::ptx
