// Selection through the maxima of groups of neighbouring elements.
//
// Rank the groups by their maximum, the earlier group winning a tie. The best k groups then hold the whole
// top k, since an element of any other group is beaten by k maxima. So the row is read once, with no
// barrier, atomic or branch on the data, and only k groups are read again.
#pragma once

#include "kernels/topk/parts/candidates.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

inline constexpr unsigned kMaximaLoads = 4;
/// The vectors that a warp reads in one step.
inline constexpr unsigned kMaximaChunk = kMaximaLoads * simt::kWarpSize;

/// A group is 2^bits vectors, up to a warp's worth. This balances the work on the maxima, which falls with
/// the size of a group, against that on the best k groups, which rises. It never falls as `vectors` rises.
SIMT_HOST_DEVICE unsigned group_bits_for(std::uint32_t vectors, std::uint32_t k) {
  unsigned bits = 0;
  while (bits < 5 && (k << (2 * bits + 3)) <= vectors) ++bits;
  return bits;
}

SIMT_HOST_DEVICE std::uint32_t group_count(std::uint32_t vectors, unsigned group_bits) {
  return (vectors + (1U << group_bits) - 1) >> group_bits;
}

/// A warp writes the maxima of the groups in the `Loads` vectors a lane from vector `first` on.
template <unsigned Loads = kMaximaLoads, class Row>
SIMT_DEVICE void write_group_maxima(const Row& row, std::uint32_t first, unsigned group_bits,
                                    typename Row::Key* maxima) {
  using Key = typename Row::Key;
  const unsigned lanes = 1U << group_bits;
  const std::uint32_t own = first + simt::lane_index();
  simt::Vector<typename Row::Bits> loaded[Loads];
  SIMT_UNROLL
  for (unsigned i = 0; i < Loads; ++i) {
    // Past the end, the last vector again: it changes no maximum, and the loads need no branch.
    loaded[i] = row.load(min_of(own + i * simt::kWarpSize, row.vectors - 1));
  }
  SIMT_UNROLL
  for (unsigned i = 0; i < Loads; ++i) {
    Key best = 0;
    SIMT_UNROLL
    for (const auto bits : loaded[i].at) best = max_of(best, row.codec.encode(bits));
    best = simt::subwarp_max(best, lanes);
    const std::uint32_t vector = own + i * simt::kWarpSize;
    if (vector < row.vectors && (vector & (lanes - 1)) == 0) maxima[vector >> group_bits] = best;
  }
}

/// Places for entries in shared memory: the chosen groups, then the candidates.
struct MaximaRoom {
  unsigned groups;
  unsigned candidates;

  static MaximaRoom for_k(std::int64_t k) {
    return {static_cast<unsigned>(k + k / 4), static_cast<unsigned>(sort_room(2 * k + 96))};
  }
  [[nodiscard]] SIMT_HOST_DEVICE unsigned total() const { return groups + candidates; }
};

/// A block writes the winners of a row, given its groups' maxima.
template <class Row>
SIMT_DEVICE void select_through_maxima(const Row& row, const typename Row::Key* maxima, unsigned group_bits,
                                       const MaximaRoom& room, bool sorted) {
  using Entry = typename Row::Entry;
  Entry* chosen = BlockMemory<Entry>::entries();
  Entry* candidates = chosen + room.groups;

  const std::uint32_t groups = group_count(row.vectors, group_bits);
  const auto all_groups = key_array(maxima, groups);
  Entry group_cut = Entry::lowest();
  Entry cut = Entry::lowest();
  if (groups > room.groups) {
    group_cut = find_cut(all_groups, groups, row.k, room.groups - row.k);
    cut = {group_cut.key, row.column_of((group_cut.index + 1) << group_bits) - 1};
  }
  const unsigned chosen_count = collect(all_groups, group_cut, chosen, room.groups);

  const auto best_groups = some_vectors(row, chosen_count << group_bits, [=](std::uint32_t position) {
    return (chosen[position >> group_bits].index << group_bits) + (position & ((1U << group_bits) - 1));
  });
  const unsigned count = gather_candidates(row, best_groups, cut, candidates, room.candidates);
  write_winners(row, candidates, count, sorted);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
