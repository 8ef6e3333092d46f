#include "harness/ptx/machine/block.h"

#include <algorithm>

#include "harness/ptx/machine/grid.h"
#include "harness/ptx/memory/addresses.h"

namespace lockstep::ptx {
namespace {

void hand_out_tally(Warp& warp, const Barrier& barrier) {
  for (const Warp::Group& group : warp.held()) {
    const Instruction& instruction = warp.instruction_of(group);
    const auto tally = static_cast<Tally>(instruction.mode);
    if (tally == Tally::None) continue;
    const bool holds = tally == Tally::All ? barrier.ayes == barrier.votes : barrier.ayes > 0;
    const unsigned result = tally == Tally::Count ? barrier.ayes : static_cast<unsigned>(holds);
    for (const unsigned lane : Each{group.lanes}) warp.set(instruction.out[0], lane, {result}, 0);
  }
}

void explain_meeting(const Warp& warp) {
  // A barrier's mask is not the user's, so any other meeting says more.
  const auto& all = warp.meeting();
  const auto masked =
      std::ranges::find_if(all, [&](const auto& group) { return !warp.instruction_of(group).is_aligned; });
  const Warp::Group& group = masked != all.end() ? *masked : all.front();
  const Instruction& instruction = warp.instruction_of(group);
  const Mask missing = group.members & warp.alive() & ~group.lanes;
  const auto other = std::ranges::find_if(all, [&](const auto& each) { return (each.lanes & missing) != 0; });
  const std::string elsewhere = other == all.end() ? "never comes"
                                : other->next == group.next
                                    ? fmt::format("has the mask {:#010x}", other->members)
                                    : "waits at " + warp.where(warp.instruction_of(*other).site);
  const unsigned lane = first_of(other == all.end() ? missing : other->lanes & missing);
  if (instruction.is_aligned)
    warp.fail(Fault::DivergentBarrier, instruction, first_of(group.lanes),
              fmt::format("needs the whole warp, but lane {} {}", lane, elsewhere));
  warp.fail(Fault::WrongWarpMask, instruction, first_of(group.lanes),
            fmt::format("has the mask {:#010x}, but lane {} {}", group.members, lane, elsewhere));
}

}  // namespace

Block::Block(Grid& grid, Cluster& members, unsigned its_rank) : cluster(&members), rank(its_rank) {
  for (const SharedVariable& variable : grid.program().shared) {
    const auto index = static_cast<unsigned>(shared.size());
    shared
        .emplace_back(variable.name, kSharedWindow + shared_address(index),
                      index == kDynamicShared ? grid.shape().shared_bytes : variable.bytes)
        .space = Space::Shared;
  }
  for (unsigned index = 0; std::uint64_t{index} * kLanes < volume(grid.shape().block); ++index)
    warps.emplace_back(grid, *this, index);
}

void Block::start(std::uint64_t its_number) {
  Grid& grid = warps.front().grid();
  number = its_number;
  position = grid.position_of(number);
  clock = grid.order().start(number);
  for (OwnedRegion& region : shared) region.reset();
  barriers = {};
  barriers_in_use = 0;
  live_warps = static_cast<unsigned>(warps.size());
  for (Warp& warp : warps) warp.start();
}

void Block::end_warp() {
  --live_warps;
  open_barriers();
}

void Block::open_barriers() {
  for (const unsigned id : Each{barriers_in_use}) {
    Barrier& barrier = barriers[id];
    if (barrier.arrived < (barrier.expected == 0 ? live_warps : barrier.expected)) continue;
    Order& order = warps.front().grid().order();
    const bool is_whole = static_cast<unsigned>(std::popcount(barrier.waiting)) == live_warps;
    std::uint64_t acquired = 0;
    for (const Warp& warp : warps) acquired = std::max(acquired, warp.clock.acquired);
    if (is_whole) order.meet_in_block(clock);
    for (const unsigned index : Each{barrier.waiting}) {
      Warp& warp = warps[index];
      warp.clock.acquired = acquired;
      if (!is_whole) order.acquire(warp.clock);
      hand_out_tally(warp, barrier);
      warp.release_held();
    }
    barrier = {};
    barriers_in_use &= ~bit(id);
  }
}

void explain_standstill(const Cluster& cluster) {
  const Warp* held = nullptr;
  for (const Block& block : cluster) {
    for (const Warp& warp : block.warps) {
      if (!warp.meeting().empty()) explain_meeting(warp);
      if (held == nullptr && !warp.held().empty()) held = &warp;
    }
  }
  if (held == nullptr) throw Violation(Fault::Deadlock, "no thread of a block can run");
  const Warp::Group& group = held->held().front();
  held->fail(Fault::Deadlock, held->instruction_of(group), first_of(group.lanes),
             "waits at a barrier that too few threads come to");
}

}  // namespace lockstep::ptx
