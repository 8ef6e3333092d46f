// Barriers of warps, blocks and clusters.
#include <algorithm>

#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"
#include "harness/ptx/machine/grid.h"

namespace lockstep::ptx {
namespace {

/// in: a predicate to tally, the barrier, and its threads or 0 for all. A warp's lanes have met by now, and
/// the first of them arrives for it.
template <bool Waits>
bool arrive(Warp& warp, Self self, Mask lanes, const Offer& offer) {
  const unsigned lane = first_of(lanes);
  const auto id = from_bits<U32>(warp.decided(self, self.in[1], lanes, 32, "takes its barrier from")[lane]);
  const auto threads =
      from_bits<U32>(warp.decided(self, self.in[2], lanes, 32, "takes its count from")[lane]);
  if (id >= card::kBarriers || threads % kLanes != 0)
    warp.fail(Fault::DivergentBarrier, self, lane,
              fmt::format("names barrier {} for {} threads, which the card lacks", id, threads));
  Block& block = warp.block();
  Barrier& barrier = block.barriers[id];
  if (self.mode != 0) {
    const Lanes& votes = warp.decided(self, self.in[0], lanes, 1, "tallies");
    barrier.votes += static_cast<unsigned>(std::popcount(lanes));
    for (const unsigned voter : Each{lanes}) barrier.ayes += votes[voter] & 1;
  }
  if (lane != first_of(offer.present)) return !Waits;

  if (barrier.arrived++ == 0) {
    barrier.first = &self;
    barrier.first_thread = warp.thread(lane);
    barrier.expected = threads / kLanes;
  } else if (threads == 0 && self.is_aligned && barrier.first->is_aligned &&
             barrier.first->site != self.site) {
    warp.fail(Fault::DivergentBarrier, self, lane,
              fmt::format("is another barrier than {}, where thread {} waits",
                          warp.where(barrier.first->site), barrier.first_thread));
  }
  block.barriers_in_use |= bit(id);
  if (threads != 0 || !Waits) warp.grid().order().release(warp.clock, false);
  if (Waits) barrier.waiting |= bit(warp.clock.index);
  return !Waits;
}

void arrive_in_cluster(Warp& warp, Self /*self*/, Mask lanes) {
  warp.arrived_in_cluster |= lanes;
  warp.grid().order().release(warp.clock, true);
  warp.grid().note_progress();
}

void wait_for_cluster(Warp& warp, Self /*self*/, Mask lanes) {
  Cluster& cluster = *warp.block().cluster;
  const auto has_arrived = [](const Block& block) {
    return std::ranges::all_of(
        block.warps, [](const Warp& each) { return (each.alive() & ~each.arrived_in_cluster) == 0; });
  };
  if ((warp.arrived_in_cluster & lanes) != 0) {
    if (!std::ranges::all_of(cluster, has_arrived)) return warp.retry(lanes);
    for (Block& block : cluster) {
      for (Warp& each : block.warps) each.arrived_in_cluster = 0;
    }
  }
  warp.grid().order().acquire(warp.clock);
}

void decode_cluster_barrier(Decoder& d) {
  const bool waits = d.need_one_of({"arrive", "wait"}) == 1;
  take_ordering(d);
  d.take("aligned");
  d.emit(waits ? wait_for_cluster : arrive_in_cluster, {}, {});
}

void decode_barrier(Decoder& d) {
  if (d.take("cluster")) return decode_cluster_barrier(d);
  if (d.take("warp")) {
    Decoder::support(d.take("sync"));
    return d.emit(+[](Warp&, Self, Mask, const Offer&) { return true; }, d.source(0, kB32), {}, {});
  }
  d.take("cta");
  d.form.is_aligned = d.take("aligned") || d.opcode() == "bar";
  const unsigned kind = d.need_one_of({"sync", "arrive", "red"});
  const std::size_t first = kind == 2 ? 1 : 0;
  std::vector<Slot> out;
  Slot vote = d.constant(0);
  if (kind == 2) {
    d.form.mode = 1 + d.need_one_of({"popc", "and", "or"});
    d.take_type();
    out = {d.target(0)};
    vote = d.source(d.operand_count() - 1, {Type::Predicate, 1});
  }
  const Slot threads = d.operand_count() > 2 * first + 1 ? d.source(first + 1, kB32) : d.constant(0);
  d.emit(kind == 1 ? arrive<false> : arrive<true>, d.constant(kAllLanes), out,
         {vote, d.source(first, kB32), threads});
}

constexpr Opcode kBarrierOpcodes[] = {{"bar", decode_barrier}, {"barrier", decode_barrier}};

}  // namespace

Opcodes barrier_opcodes() {
  return kBarrierOpcodes;
}

}  // namespace lockstep::ptx
