#include "harness/ptx/machine/warp.h"

#include <algorithm>

#include "harness/ptx/machine/grid.h"
#include "harness/ptx/memory/addresses.h"

namespace lockstep::ptx {

Warp::Warp(Grid& grid, Block& block, unsigned index)
    : local("local memory", kLocalWindow, grid.program().local_bytes, kLanes),
      grid_(&grid),
      block_(&block),
      program_(&grid.program()),
      constants_(static_cast<Slot>(program_->constants.size())),
      registers_(std::make_unique<Lanes[]>(program_->slots - constants_)),
      unwritten_(std::make_unique_for_overwrite<Lanes[]>(program_->slots - constants_)),
      unwritten_lanes_(program_->slots),
      origins_(program_->slots) {
  clock.index = index;
}

void Warp::start() {
  clock = {&block_->clock, clock.index, 0, {}, 0};
  local.reset();
  for (auto& pending : copies) pending.clear();
  arrived_in_cluster = 0;
  alive_ = static_cast<Mask>(low_bits(static_cast<unsigned>(volume(grid_->shape().block)) - thread(0)));
  ready_ = {{program_->entry, alive_}};
  for (const Special& special : program_->specials) {
    Lanes& values = write(special.slot, kAllLanes);
    for (unsigned lane = 0; lane < kLanes; ++lane) values[lane] = special.value(*this, lane, special.axis);
  }
  for (const Callee& callee : program_->callees) {
    if (callee.is_linked) write(callee.return_address, kAllLanes).fill(0);
  }
  for (const Slot slot : program_->never_written) {
    unwritten_lanes_[slot] = kAllLanes;
    unwritten_[slot - constants_].fill(~std::uint64_t{0});
    origins_[slot] = kNoSite;
  }
}

bool Warp::run() {
  for (const Group& group : resting_) make_ready(group.next, group.lanes);
  resting_.clear();
  if (ready_.empty()) return false;
  while (!ready_.empty()) {
    next_ = ready_.back().next;
    active_ = ready_.back().lanes;
    ready_.pop_back();
    horizon_ = ready_.empty() ? UINT32_MAX : ready_.back().next;
    execute();
    make_ready(next_, active_);
  }
  if (!resting_.empty()) {
    // A loop that goes through volatile memory is not waiting for anything.
    std::exchange(last_polled_addresses_, polled_addresses_) == polled_addresses_ ? grid_->note_wait()
                                                                                  : grid_->note_progress();
    polled_addresses_ = 0;
  }
  return true;
}

Mask Warp::guarded(const Instruction& instruction) const {
  const Lanes& guard = decided(instruction, instruction.guard, active_, 1, "branches on");
  Mask holds = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) holds |= static_cast<Mask>(guard[lane] & 1) << lane;
  return active_ & (instruction.guard_negated ? ~holds : holds);
}

void Warp::execute() {
  const Instruction* code = program_->code.data();
  std::atomic<bool>* reached = program_->module->reached();
  std::uint64_t executed = 0;
  Mask counted = 0;
  unsigned count = 0;
  do {
    const Instruction& instruction = code[next_++];
    if (counted != active_) count = static_cast<unsigned>(std::popcount(counted = active_));
    executed += instruction.is_first ? count : 0;
    if (!reached[instruction.site].load(std::memory_order_relaxed)) reached[instruction.site] = true;
    const Mask lanes = instruction.guard == 0 ? active_ : guarded(instruction);
    if (lanes == 0) continue;
    if (instruction.compute == nullptr) {
      instruction.effect(*this, instruction, lanes);
      continue;
    }
    const Slot* in = instruction.in.data();
    const Mask* unwritten = unwritten_lanes_.data();
    if (((unwritten[in[0]] | unwritten[in[1]] | unwritten[in[2]] | unwritten[in[3]]) & lanes) != 0) {
      compute_with_unwritten(instruction, lanes);
    } else {
      instruction.compute(instruction, lanes, write(instruction.out[0], lanes),
                          {&read(in[0]), &read(in[1]), &read(in[2]), &read(in[3])});
    }
  } while (next_ < horizon_);
  grid_->instructions += executed;
}

void Warp::make_ready(std::uint32_t next, Mask lanes) {
  if (lanes == 0) return;
  horizon_ = std::min(horizon_, next);
  const auto place = std::ranges::find_if(ready_, [&](const Group& group) { return group.next <= next; });
  if (place != ready_.end() && place->next == next) {
    place->lanes |= lanes;
  } else {
    ready_.insert(place, {next, lanes});
  }
}

void Warp::suspend(Mask lanes) {
  active_ &= ~lanes;
  if (active_ == 0) horizon_ = 0;
}

void Warp::rest(Mask lanes, std::uint32_t next) {
  suspend(lanes);
  resting_.push_back({next, lanes});
}

void Warp::jump(Mask lanes, std::uint32_t target) {
  // A jump to itself is what is left of polling a flag that is not volatile.
  if (target == next_ - 1 && lanes == active_) return retry(lanes);
  if (target < next_ && std::exchange(polled_, false)) return rest(lanes, target);
  if (lanes == active_) {
    next_ = target;
  } else {
    suspend(lanes);
    make_ready(target, lanes);
  }
}

void Warp::exit(Mask lanes) {
  suspend(lanes);
  alive_ &= ~lanes;
  grid_->note_progress();
  while (finish_a_meeting()) {
  }
  if (alive_ == 0) block_->end_warp();
}

void Warp::meet(const Instruction& instruction, Mask lanes) {
  const Lanes& masks = decided(instruction, instruction.in.back(), lanes, 32, "takes its mask from");
  suspend(lanes);
  while (lanes != 0) {
    const auto members = static_cast<Mask>(masks[first_of(lanes)]);
    Mask alike = instruction.in.back() < constants_ ? lanes : 0;
    for (const unsigned lane : Each{lanes & ~alike})
      alike |= static_cast<Mask>(masks[lane]) == members ? bit(lane) : 0;
    if ((alike & ~members) != 0)
      fail(Fault::WrongWarpMask, instruction, first_of(alike & ~members),
           fmt::format("is run by a lane that its mask {:#010x} leaves out", members));
    const auto same = std::ranges::find_if(
        meeting_, [&](const Group& group) { return group.next == next_ && group.members == members; });
    if (same != meeting_.end()) {
      same->lanes |= alike;
    } else {
      meeting_.push_back({next_, alike, members});
    }
    lanes &= ~alike;
  }
  while (finish_a_meeting()) {
  }
}

/// Lanes meet across instructions, if those are of one kind and have one mask. None waits for a lane that has
/// ended.
bool Warp::finish_a_meeting() {
  for (const Group first : meeting_) {
    const Mask needed = first.members & alive_;
    const auto belongs = [&](const Group& group) {
      const Instruction& theirs = instruction_of(group);
      return (group.members & alive_) == needed && theirs.finish == instruction_of(first).finish &&
             (group.next == first.next || !theirs.is_aligned);
    };
    Offer offer;
    for (const Group& group : meeting_) offer.present |= belongs(group) ? group.lanes : 0;
    if (offer.present != needed) continue;

    std::array<Group, kLanes> parts;
    const auto parts_end = std::ranges::copy_if(meeting_, parts.begin(), belongs).out;
    std::erase_if(meeting_, belongs);
    offer.bits = read(instruction_of(first).in[0]);
    for (auto* part = parts.begin(); part != parts_end; ++part) {
      const Slot slot = instruction_of(*part).in[0];
      for (const unsigned lane : Each{part == parts.begin() ? 0 : part->lanes})
        offer.bits[lane] = read(slot)[lane];
      for (const unsigned lane : Each{part->lanes & unwritten_lanes_[slot]}) {
        offer.unwritten[lane] = get(slot, lane).unwritten;
        offer.unwritten_lanes |= bit(lane);
        offer.origin = origins_[slot];
      }
    }
    grid_->order().meet_in_warp(clock, needed, needed == alive_);
    for (auto* part = parts.begin(); part != parts_end; ++part) {
      const Instruction& instruction = instruction_of(*part);
      if (instruction.finish(*this, instruction, part->lanes, offer)) {
        make_ready(part->next, part->lanes);
      } else {
        held_.push_back(*part);
      }
    }
    if (block_->barriers_in_use != 0) block_->open_barriers();
    return true;
  }
  return false;
}

void Warp::release_held() {
  for (const Group& group : held_) make_ready(group.next, group.lanes);
  held_.clear();
}

std::string Warp::who(unsigned lane) const {
  return grid_->who(block_->number, thread(lane));
}

void Warp::fail(Fault fault, const Instruction& instruction, unsigned lane, const std::string& what) const {
  throw Violation(fault, "{} {} ({})", where(instruction.site), what, who(lane));
}

}  // namespace lockstep::ptx
