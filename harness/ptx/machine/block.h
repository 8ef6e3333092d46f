// A block: its warps, its shared memory and its barriers.
#pragma once

#include <deque>

#include "harness/ptx/machine/card.h"
#include "harness/ptx/machine/warp.h"

namespace lockstep::ptx {

struct Barrier {
  const Instruction* first = nullptr;
  unsigned first_thread = 0;
  unsigned expected = 0;  ///< Warps, or 0 for all.
  unsigned arrived = 0;
  Mask waiting = 0;  ///< A bit a warp.
  // For bar.red.
  unsigned votes = 0;
  unsigned ayes = 0;
};

/// Of what a barrier makes of its threads' predicates, in Instruction::mode.
enum class Tally : std::uint8_t { None, Count, All, Any };

struct Block {
  Block(Grid& grid, std::deque<Block>& members, unsigned its_rank);
  void start(std::uint64_t its_number);
  void end_warp();
  /// Lets the warps of any complete barrier go on.
  void open_barriers();

  std::deque<Block>* cluster;
  unsigned rank;
  std::uint64_t number = 0;  ///< In the order of starting.
  Extent position{};
  BlockClock clock;
  std::deque<OwnedRegion> shared;  ///< By number, as in addresses.h.
  std::deque<Warp> warps;
  unsigned live_warps = 0;
  std::array<Barrier, card::kBarriers> barriers;
  Mask barriers_in_use = 0;
};

using Cluster = std::deque<Block>;

/// Throws the Violation that says why no warp of the cluster can run.
[[noreturn]] void explain_standstill(const Cluster& cluster);

}  // namespace lockstep::ptx
