// Which accesses of a launch happen before which.
//
// Barriers of blocks and warps are followed exactly. Fences and flags are followed coarsely, and so that
// order is never denied: an access comes before another if its warp or block released it, and the other's
// acquired anything after that.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "harness/ptx/lanes.h"
#include "harness/ptx/syntax/syntax.h"

namespace lockstep::ptx {

/// Strong accesses are atomic or volatile. A Rewrite stores what is there already.
enum class Touch : std::uint8_t { Read, StrongRead, StrongWrite, Write, Rewrite };

/// One access: from the top, its block, that block's clock, its site, its thread and its Touch. 0 is none.
using Record = std::uint64_t;

inline constexpr unsigned kThreadShift = 3;
inline constexpr unsigned kSiteShift = 13;
inline constexpr unsigned kClockShift = 29;

constexpr Touch touch_of(Record record) {
  return static_cast<Touch>(record & 7);
}
constexpr unsigned thread_of(Record record) {
  return record >> kThreadShift & 1023;
}
constexpr Site site_of(Record record) {
  return static_cast<Site>(record >> kSiteShift);
}

/// A moment is the upper part of a Record, so the two compare directly.
using Moment = std::uint64_t;

struct BlockClock {
  Moment start = 0;
  Moment now = 0;       ///< 0 once it has run out, after which the block's accesses go unchecked.
  Moment barrier = 0;   ///< What lies before this comes before all that the block does from now on.
  Moment released = 0;  ///< Of the latest release by any of its warps.
};

struct WarpClock {
  BlockClock* block = nullptr;
  unsigned index = 0;
  Moment met = 0;  ///< As BlockClock::barrier.
  /// The same for meetings of some lanes: for each lane, how far it knows each other one. Usually empty.
  std::vector<std::array<Moment, kLanes>> met_in_part;
  std::uint64_t acquired = 0;  ///< How many releases there had been at its last acquisition.
};

class Order {
 public:
  explicit Order(std::uint64_t blocks);

  [[nodiscard]] BlockClock start(std::uint64_t block) const;
  [[nodiscard]] std::uint64_t block_of(Record record) const { return record >> block_shift_; }

  void meet_in_block(BlockClock& block) const;
  void meet_in_warp(WarpClock& warp, Mask lanes, bool is_whole) const;
  void release(WarpClock& warp, bool beyond_block);
  void acquire(WarpClock& warp) const { warp.acquired = releases_; }

  /// Whether it is plain at a glance that `earlier` comes before `now`, which is of this warp.
  [[nodiscard]] bool plainly_precedes(Record earlier, Record now, const WarpClock& warp) const {
    const BlockClock& block = *warp.block;
    return earlier == 0 || earlier - block.start < block.barrier - block.start ||
           ((earlier ^ now) & identity_) == 0;
  }
  [[nodiscard]] bool precedes(Record earlier, Record now, const WarpClock& warp) const {
    return plainly_precedes(earlier, now, warp) || is_synchronised(earlier, now, warp);
  }

 private:
  struct Release {
    Moment covers;
    std::uint64_t number;
  };

  Moment tick(BlockClock& block) const;
  [[nodiscard]] bool is_synchronised(Record earlier, Record now, const WarpClock& warp) const;
  /// `warp` is kLanes for the block as a whole.
  static std::uint64_t key(std::uint64_t block, unsigned warp, bool beyond_block) {
    return block << 7 | warp << 1 | (beyond_block ? 1 : 0);
  }

  unsigned block_shift_;
  Record identity_;  ///< The bits of a record that tell its thread.
  std::uint64_t releases_ = 0;
  std::unordered_map<std::uint64_t, std::vector<Release>> released_;
};

}  // namespace lockstep::ptx
