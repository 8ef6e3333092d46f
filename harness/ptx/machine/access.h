// Reading and writing memory, with all the checks.
#pragma once

#include "harness/ptx/machine/grid.h"
#include "harness/ptx/memory/addresses.h"

namespace lockstep::ptx {

/// The accesses of one instruction of one warp. Any function may throw a Violation.
class Access {
 public:
  struct Place {
    Region* region;
    std::uint64_t offset;
    std::byte* data;
    std::byte* unwritten;

    /// At most 8 bytes, from byte `at` of the place.
    [[nodiscard, gnu::always_inline]] Value get(unsigned at, unsigned bytes) const {
      Value value;
      std::memcpy(&value.bits, data + at, bytes);
      std::memcpy(&value.unwritten, unwritten + at, bytes);
      return value;
    }
  };

  /// `verb` is "reads" or the like.
  Access(Warp& warp, const Instruction& instruction, Space space, const char* verb)
      : warp_(&warp), instruction_(&instruction), space_(space), verb_(verb), order_(&warp.grid().order()) {}

  [[nodiscard]] const Lanes& addresses(Slot slot, Mask lanes) const {
    return warp_->decided(*instruction_, slot, lanes, space_ == Space::Shared ? 32 : 64,
                          "takes an address from");
  }

  /// Checks that `address` is aligned, and that the bytes from `skipped` past it are in bounds.
  [[gnu::always_inline]] Place locate(unsigned lane, std::uint64_t address, unsigned bytes,
                                      unsigned alignment, unsigned skipped = 0) {
    if (space_ == Space::Shared) address = kSharedWindow + static_cast<std::uint32_t>(address);
    if ((address & (alignment - 1)) != 0) misaligned(lane, address, alignment);
    address += skipped;
    if (address - base_ >= bytes_ || address - base_ + bytes > bytes_) find(lane, address, bytes);
    const std::uint64_t offset = address - base_;
    const std::uint64_t own = offset + lane * region_->lane_stride;
    return {region_, offset, region_->data + own, region_->unwritten + own};
  }

  /// Checks for a race.
  [[gnu::always_inline]] void touch(unsigned lane, const Place& place, unsigned bytes, Touch how) const {
    const Moment now = warp_->clock.block->now;
    if (place.region->space == Space::Local || now == 0) return;
    const Record record = now | Record{instruction_->site} << kSiteShift |
                          warp_->thread(lane) << kThreadShift | static_cast<Record>(how);
    if (const Record rival = place.region->history.note(place.offset, bytes, record, *order_, warp_->clock))
      race(lane, place, rival, record);
  }

  /// Returns whether memory changed. `from` is the register that the value was in, if any.
  [[gnu::always_inline]] bool put(unsigned lane, const Place& place, unsigned at, unsigned bytes, Value value,
                                  Slot from = 0) const {
    const Value old = place.get(at, bytes);
    value.unwritten &= low_bits(8 * bytes);
    if (value.unwritten != 0 && place.region->allocation != nullptr)
      value = spill(lane, place, at, bytes, value, from);
    std::memcpy(place.data + at, &value.bits, bytes);
    std::memcpy(place.unwritten + at, &value.unwritten, bytes);
    // One unwritten value is as good as another.
    return (((old.bits ^ value.bits) & low_bits(8 * bytes) & ~value.unwritten) |
            (old.unwritten ^ value.unwritten)) != 0;
  }

  /// After all the `put`s for a place.
  [[gnu::always_inline]] void wrote(unsigned lane, const Place& place, unsigned bytes,
                                    bool has_changed) const {
    touch(lane, place, bytes,
          instruction_->is_strong ? Touch::StrongWrite
          : has_changed           ? Touch::Write
                                  : Touch::Rewrite);
    if (has_changed && place.region->space != Space::Local) warp_->grid().note_progress();
  }

  /// The whole of an access of at most 8 bytes.
  Value load(unsigned lane, std::uint64_t address, unsigned bytes);
  void store(unsigned lane, std::uint64_t address, unsigned bytes, Value value, Slot from = 0);

 private:
  void find(unsigned lane, std::uint64_t address, unsigned bytes);
  Region* find_shared(unsigned lane, std::uint64_t address);
  [[nodiscard]] Value spill(unsigned lane, const Place& place, unsigned at, unsigned bytes, Value value,
                            Slot from) const;
  [[noreturn]] void misaligned(unsigned lane, std::uint64_t address, unsigned alignment) const;
  [[noreturn]] void race(unsigned lane, const Place& place, Record earlier, Record now) const;

  Warp* warp_;
  const Instruction* instruction_;
  Space space_;
  const char* verb_;
  const Order* order_;
  // Where the last lane went.
  Region* region_ = nullptr;
  std::uint64_t base_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace lockstep::ptx
