// A warp: its registers, and where each of its lanes is.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/ptx/errors.h"
#include "harness/ptx/machine/region.h"
#include "harness/ptx/program/module.h"

namespace lockstep::ptx {

struct Block;
class Grid;

/// A value, and which of its bits depend on memory or a register that was never written.
struct Value {
  std::uint64_t bits = 0;
  std::uint64_t unwritten = 0;
};

/// What the lanes of a meeting bring to it.
struct Offer {
  Mask present = 0;
  Mask unwritten_lanes = 0;
  Site origin = 0;
  Lanes bits;
  Lanes unwritten;  ///< Only for unwritten_lanes.

  [[nodiscard]] Value of(unsigned lane) const {
    return {bits[lane], has(unwritten_lanes, lane) ? unwritten[lane] : 0};
  }
};

/// A cp.async that has not been waited for.
struct PendingCopy {
  const Instruction* instruction;
  std::uint64_t target;
  std::array<Value, 2> data;
  std::uint32_t group;
};

/// Lanes at the lowest address run first, which brings them together again after a branch.
class Warp {
 public:
  struct Group {
    std::uint32_t next;  ///< The address of their next instruction.
    Mask lanes;
    Mask members = 0;  ///< Whom they wait for, if they are at a meeting.
  };

  Warp(Grid& grid, Block& block, unsigned index);
  /// For a new block.
  void start();
  /// Runs until every lane has ended, waits or polls. Returns whether any could run.
  bool run();

  [[nodiscard]] Grid& grid() const { return *grid_; }
  [[nodiscard]] Block& block() const { return *block_; }
  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] unsigned thread(unsigned lane) const { return clock.index * kLanes + lane; }
  [[nodiscard]] Mask alive() const { return alive_; }
  [[nodiscard]] Mask converged() const { return active_; }
  [[nodiscard]] std::uint32_t next() const { return next_; }

  [[nodiscard]] const Lanes& read(Slot slot) const {
    return slot < constants_ ? program_->constants[slot] : registers_[slot - constants_];
  }
  [[nodiscard]] Mask unwritten_lanes(Slot slot) const { return unwritten_lanes_[slot]; }
  [[nodiscard]] Site origin(Slot slot) const { return origins_[slot]; }
  [[nodiscard]] Value get(Slot slot, unsigned lane) const {
    return {read(slot)[lane], has(unwritten_lanes_[slot], lane) ? unwritten_[slot - constants_][lane] : 0};
  }
  /// These lanes of the register count as written from now on.
  Lanes& write(Slot slot, Mask lanes) {
    unwritten_lanes_[slot] &= ~lanes;
    return registers_[slot - constants_];
  }
  /// `origin` is the line to blame for any unwritten bits.
  void set(Slot slot, unsigned lane, Value value, Site origin) {
    write(slot, bit(lane))[lane] = value.bits;
    if (value.unwritten != 0) taint(slot, lane, value.unwritten, origin);
  }
  void taint(Slot slot, unsigned lane, std::uint64_t unwritten, Site origin);
  /// Reads a register whose lowest `bits` must have been written. `use` is such as "branches on".
  const Lanes& decided(const Instruction& instruction, Slot slot, Mask lanes, unsigned bits,
                       const char* use) const {
    if ((unwritten_lanes_[slot] & lanes) != 0) check_written(instruction, slot, lanes, bits, use);
    return read(slot);
  }

  void jump(Mask lanes, std::uint32_t target);
  void exit(Mask lanes);
  /// The lanes try the current instruction again, after others have had their turn.
  void retry(Mask lanes) {
    last_poll_ = &program_->code[next_ - 1];
    rest(lanes, next_ - 1);
  }
  /// After this, the next jump back gives others their turn.
  void note_poll(std::uint64_t address) {
    polled_ = true;
    polled_addresses_ += address;
    last_poll_ = &program_->code[next_ - 1];
  }
  void yield_at_next_loop() {
    if (!polled_) note_poll(0);
  }
  [[nodiscard]] const Instruction* last_poll() const { return last_poll_; }
  void meet(const Instruction& instruction, Mask lanes);
  /// Lanes that did not go on from a meeting, since it was for a barrier of the block.
  [[nodiscard]] const std::vector<Group>& held() const { return held_; }
  void release_held();
  [[nodiscard]] const std::vector<Group>& meeting() const { return meeting_; }
  [[nodiscard]] const std::vector<Group>& resting() const { return resting_; }
  [[nodiscard]] const Instruction& instruction_of(const Group& waiting) const {
    return program_->code[waiting.next - 1];
  }

  [[nodiscard]] std::string where(Site site) const { return program_->module->where(site); }
  /// Such as "block 3, thread (1, 2)".
  [[nodiscard]] std::string who(unsigned lane) const;
  [[nodiscard]] std::string unwritten_value(Slot slot) const;
  /// Throws a Violation: the instruction's line, `what`, and the thread.
  [[noreturn]] void fail(Fault fault, const Instruction& instruction, unsigned lane,
                         const std::string& what) const;

  WarpClock clock;
  OwnedRegion local;
  std::array<std::vector<PendingCopy>, kLanes> copies;
  std::array<std::uint32_t, kLanes> copy_groups{};
  Mask arrived_in_cluster = 0;

 private:
  void execute();
  [[nodiscard]] Mask guarded(const Instruction& instruction) const;
  void compute_with_unwritten(const Instruction& instruction, Mask lanes);
  void check_written(const Instruction& instruction, Slot slot, Mask lanes, unsigned bits,
                     const char* use) const;
  void make_ready(std::uint32_t next, Mask lanes);
  void suspend(Mask lanes);
  void rest(Mask lanes, std::uint32_t next);
  bool finish_a_meeting();

  Grid* grid_;
  Block* block_;
  const Program* program_;
  Slot constants_;
  std::unique_ptr<Lanes[]> registers_;
  std::unique_ptr<Lanes[]> unwritten_;  ///< Only where unwritten_lanes_ says so.
  std::vector<Mask> unwritten_lanes_;
  std::vector<Site> origins_;

  Mask alive_ = 0;
  Mask active_ = 0;
  std::uint32_t next_ = 0;
  std::uint32_t horizon_ = 0;  ///< The active lanes run while they are below this address.
  std::vector<Group> ready_;   ///< From the highest address to the lowest.
  std::vector<Group> resting_;
  std::vector<Group> meeting_;
  std::vector<Group> held_;
  const Instruction* last_poll_ = nullptr;
  bool polled_ = false;
  std::uint64_t polled_addresses_ = 0;
  std::uint64_t last_polled_addresses_ = 0;
};

}  // namespace lockstep::ptx
