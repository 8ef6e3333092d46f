#include "harness/ptx/memory/order.h"

#include <algorithm>

namespace lockstep::ptx {
namespace {

constexpr Moment kTick = Moment{1} << kClockShift;

}  // namespace

Order::Order(std::uint64_t blocks)
    : block_shift_(64 - std::min(static_cast<unsigned>(std::bit_width(blocks)), 32U)),
      identity_(~low_bits(block_shift_) | Record{1023} << kThreadShift) {}

BlockClock Order::start(std::uint64_t block) const {
  const Moment start = block << block_shift_;
  return {start, start + kTick, start, start};
}

Moment Order::tick(BlockClock& block) const {
  const Moment next = block.now + kTick;
  block.now = block.now != 0 && block_of(next) == block_of(block.start) ? next : 0;
  return block.now != 0 ? next : block.start + low_bits(block_shift_);
}

void Order::meet_in_block(BlockClock& block) const {
  block.barrier = tick(block);
}

void Order::meet_in_warp(WarpClock& warp, Mask lanes, bool is_whole) const {
  const Moment now = tick(*warp.block);
  if (is_whole) {
    warp.met = now;
    warp.met_in_part.clear();
    return;
  }
  warp.met_in_part.resize(kLanes);
  std::array<Moment, kLanes> known{};
  for (const unsigned lane : Each{lanes}) {
    for (const unsigned other : Each{~lanes})
      known[other] = std::max(known[other], warp.met_in_part[lane][other]);
    known[lane] = now;
  }
  for (const unsigned lane : Each{lanes}) warp.met_in_part[lane] = known;
}

void Order::release(WarpClock& warp, bool beyond_block) {
  BlockClock& block = *warp.block;
  // What the warp has acquired from others of its block goes along.
  const Moment of_block = std::max(block.barrier, warp.acquired > 0 ? block.released : 0);
  block.released = tick(block);
  ++releases_;
  const auto log = [&](unsigned whose, bool is_beyond, Moment covers) {
    std::vector<Release>& releases = released_[key(block_of(block.start), whose, is_beyond)];
    if (releases.empty() || releases.back().covers < covers) releases.push_back({covers, releases_});
  };
  log(warp.index, false, block.released);
  if (!beyond_block) return;
  log(warp.index, true, block.released);
  log(kLanes, true, of_block);
}

bool Order::is_synchronised(Record earlier, Record now, const WarpClock& warp) const {
  const bool is_beyond = block_of(earlier) != block_of(now);
  const unsigned their_warp = thread_of(earlier) / kLanes;
  if (!is_beyond && their_warp == warp.index) {
    if (earlier < warp.met) return true;
    if (!warp.met_in_part.empty() &&
        earlier < warp.met_in_part[thread_of(now) % kLanes][thread_of(earlier) % kLanes])
      return true;
  }
  const auto was_released_by = [&](unsigned whose) {
    const auto releases = released_.find(key(block_of(earlier), whose, is_beyond));
    if (releases == released_.end()) return false;
    const auto first = std::ranges::upper_bound(releases->second, earlier, {}, &Release::covers);
    return first != releases->second.end() && first->number <= warp.acquired;
  };
  return warp.acquired > 0 && (was_released_by(their_warp) || (is_beyond && was_released_by(kLanes)));
}

}  // namespace lockstep::ptx
