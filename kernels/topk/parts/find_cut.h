// Exact selection by one block, over any source and for any data.
//
// A window that holds the k-th entry is narrowed by histograms. Each spreads its bins over the keys that are
// really in the window, so shared leading bits cost nothing. Once one key is left, the bins go over
// positions, which settles ties. A few last entries are ranked directly.
#pragma once

#include <type_traits>

#include "kernels/simt/collectives.h"
#include "kernels/simt/vector.h"
#include "kernels/topk/parts/block_memory.h"
#include "kernels/topk/parts/sources.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

/// Equal bins over a window, from its best entry to its worst.
template <class Entry>
class Bins {
 public:
  SIMT_DEVICE Bins(const Window<Entry>& window, unsigned count)
      : window_(window), by_index_(window.best.key == window.worst.key) {
    const unsigned bin_bits = simt::bit_width(count) - 1;
    shift_ = max_of(simt::bit_width(distance(window.worst)), bin_bits) - bin_bits;
  }

  [[nodiscard]] SIMT_DEVICE unsigned bin_of(const Entry& entry) const {
    return static_cast<unsigned>(distance(entry) >> shift_);
  }

  [[nodiscard]] SIMT_DEVICE Window<Entry> window_of(unsigned bin) const {
    const Distance first = Distance{bin} << shift_;
    const Distance last = min_of<Distance>(first + ((Distance{1} << shift_) - 1), distance(window_.worst));
    const Entry& origin = window_.best;
    if (by_index_) {
      simt::mark<"topk.ties_split_by_position">();
      return {{origin.key, static_cast<Index>(origin.index + first)},
              {origin.key, static_cast<Index>(origin.index + last)}};
    }
    return {{static_cast<Key>(origin.key - first), origin.index},
            {static_cast<Key>(origin.key - last), window_.worst.index}};
  }

 private:
  using Key = typename Entry::Key;
  using Index = typename Entry::Index;
  using Distance = std::common_type_t<Key, Index>;

  [[nodiscard]] SIMT_DEVICE Distance distance(const Entry& entry) const {
    return by_index_ ? Distance{entry.index - window_.best.index} : Distance{window_.best.key - entry.key};
  }

  Window<Entry> window_;
  bool by_index_;
  unsigned shift_;
};

/// Shrinks the window's range of keys to those that occur in it. Passes one barrier.
template <class Source, class Entry>
SIMT_DEVICE void tighten_keys(const Source& source, Window<Entry>& window) {
  using Key = typename Entry::Key;
  auto& memory = BlockMemory<Entry>::get();
  // Distances from the window's ends: a key outside wraps round to a large one, and so never counts.
  Key below_best = kAllOnes<Key>;
  Key above_worst = kAllOnes<Key>;
  for_each_entry(source, [&](const Entry& entry) {
    below_best = min_of<Key>(below_best, window.best.key - entry.key);
    above_worst = min_of<Key>(above_worst, entry.key - window.worst.key);
  });
  const Key high = simt::warp_max(static_cast<Key>(~below_best));
  const Key low = simt::warp_max(static_cast<Key>(~above_worst));
  if (simt::lane_index() == 0) {
    memory.highest_keys[simt::warp_index()] = high;
    memory.lowest_keys[simt::warp_index()] = low;
  }
  simt::sync_block();
  const unsigned warp = min_of(simt::lane_index(), simt::warp_count() - 1);
  window.best.key -= ~simt::warp_max(memory.highest_keys[warp]);
  window.worst.key += ~simt::warp_max(memory.lowest_keys[warp]);
}

/// Each thread brings the counts of kBinsPerThread bins in a row. Their total must reach `target`.
template <class Entry, class Index = typename Entry::Index>
SIMT_DEVICE BoundaryBin<Index> find_boundary_bin(const simt::Vector<Index, kBinsPerThread>& counts,
                                                 std::type_identity_t<Index> target) {
  auto& memory = BlockMemory<Entry>::get();
  Index own = 0;
  for (const Index count : counts.at) own += count;
  Index before = simt::block_prefix_sum(own, memory.partial_sums).before;
  if (before < target && target <= before + own) {
    SIMT_UNROLL
    for (unsigned i = 0; i < kBinsPerThread; ++i) {
      if (before < target)
        memory.boundary = {simt::thread_index() * kBinsPerThread + i, before, counts.at[i]};
      before += counts.at[i];
    }
  }
  simt::sync_block();
  return memory.boundary;
}

template <class Entry>
SIMT_DEVICE unsigned count_outranking(const Entry* entries, unsigned count, const Entry& entry) {
  unsigned rank = 0;
  for (unsigned i = 0; i < count; ++i) rank += outranks(entries[i], entry) ? 1 : 0;
  return rank;
}

/// The entry of this rank, counted from 1, in a window of at most kMaxFinalists entries.
template <class Source, class Entry>
SIMT_DEVICE Entry rank_finalists(const Source& source, const Window<Entry>& window, unsigned rank) {
  auto& memory = BlockMemory<Entry>::get();
  for_each_entry(source, [&](const Entry& entry) {
    if (window.contains(entry)) memory.finalists[simt::atomic_add(&memory.finalist_count, 1)] = entry;
  });
  simt::sync_block();
  const unsigned count = memory.finalist_count;
  for (unsigned i = simt::thread_index(); i < count; i += simt::block_size()) {
    const Entry entry = memory.finalists[i];
    if (count_outranking(memory.finalists, count, entry) + 1 == rank) memory.cut = entry;
  }
  simt::sync_block();
  return memory.cut;
}

/// A cut that at least k and at most k + slack entries reach. The source must hold at least k >= 1 entries,
/// with indices below `index_limit`. Slack often saves a pass.
template <class Source, class Entry = typename Source::Entry, class Index = typename Entry::Index>
SIMT_DEVICE Entry find_cut(const Source& source, std::type_identity_t<Index> index_limit,
                           std::type_identity_t<Index> k, std::type_identity_t<Index> slack) {
  Index* histogram = BlockMemory<Entry>::histogram();
  Index* own_bins = histogram + simt::thread_index() * kBinsPerThread;
  if (simt::thread_index() == 0) BlockMemory<Entry>::get().finalist_count = 0;

  Window<Entry> window{Entry::highest(), {0, index_limit - 1}};
  while (true) {
    simt::store_vector(own_bins, simt::Vector<Index, kBinsPerThread>{});
    tighten_keys(source, window);
    const Bins<Entry> bins(window, simt::block_size() * kBinsPerThread);
    for_each_entry(source, [&](const Entry& entry) {
      if (window.contains(entry)) simt::atomic_add(&histogram[bins.bin_of(entry)], 1);
    });
    simt::sync_block();

    const auto boundary = find_boundary_bin<Entry>(simt::load_vector<Index, kBinsPerThread>(own_bins), k);
    window = bins.window_of(boundary.bin);
    k -= boundary.before;
    if (boundary.inside - k <= slack) return window.worst;
    if (boundary.inside <= kMaxFinalists) return rank_finalists(source, window, static_cast<unsigned>(k));
    simt::mark<"topk.second_histogram">();
  }
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
