// A block's tile of consecutive queries. Accesses are single elements, coalesced, so alignment never matters.
#pragma once

#include "kernels/searchsorted/search.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

template <class Bits, unsigned Threads, unsigned PerThread>
class QueryTile {
 public:
  using Key = KeyOf<Bits>;
  static constexpr unsigned kSize = Threads * PerThread;

  /// Starts loading the queries from `first` on, up to `end` or a full tile.
  SIMT_DEVICE QueryTile(const Search& search, std::int64_t first, std::int64_t end)
      : own_first_(first + simt::thread_index()),
        own_count_(static_cast<int>(clamp_to<std::int64_t>(end - own_first_, 0, kSize))) {
    SIMT_UNROLL
    for (unsigned i = 0; i < PerThread; ++i) {
      bits_[i] = has(i) ? static_cast<const Bits*>(search.queries)[own_first_ + i * Threads] : Bits{0};
    }
  }

  /// The thread's query i is number place(i) of the tile.
  SIMT_DEVICE static unsigned place(unsigned i) { return i * Threads + simt::thread_index(); }
  [[nodiscard]] SIMT_DEVICE bool has(unsigned i) const { return static_cast<int>(i * Threads) < own_count_; }

  /// `count(probes, counts)` sets, for each of the thread's probes, how many entries are at most it. It also
  /// gets harmless probes for the places past the tile's end.
  template <class Index = std::uint32_t, class Count>
  SIMT_DEVICE void answer(const Search& search, Count count) const {
    const Key less = search.left ? 1 : 0;
    Key probes[PerThread];
    Index counts[PerThread];
    SIMT_UNROLL
    for (unsigned i = 0; i < PerThread; ++i) probes[i] = search.codec.encode_ascending(bits_[i]) - less;
    count(probes, counts);
    if (search.left) {
      // Nothing lies below the lowest key, whose probe has wrapped round.
      SIMT_UNROLL
      for (unsigned i = 0; i < PerThread; ++i) counts[i] = probes[i] == kAllOnes<Key> ? 0 : counts[i];
    }
    if (search.positions.wide) {
      store(static_cast<std::int64_t*>(search.positions.data), counts);
    } else {
      store(static_cast<std::int32_t*>(search.positions.data), counts);
    }
  }

  /// The same, for a `count(probe)` that takes one at a time.
  template <class Count>
  SIMT_DEVICE void answer_each(const Search& search, Count count) const {
    answer<decltype(count(Key{}))>(search, [&](const auto& probes, auto& counts) {
      SIMT_UNROLL
      for (unsigned i = 0; i < PerThread; ++i) counts[i] = count(probes[i]);
    });
  }

 private:
  template <class Position, class Index>
  SIMT_DEVICE void store(Position* positions, const Index (&counts)[PerThread]) const {
    SIMT_UNROLL
    for (unsigned i = 0; i < PerThread; ++i) {
      if (has(i)) positions[own_first_ + i * Threads] = static_cast<Position>(counts[i]);
    }
  }

  std::int64_t own_first_;
  int own_count_;
  Bits bits_[PerThread];
};

/// Blocks for each table of a kernel whose blocks stay for many tiles, `resident` a multiprocessor.
inline std::int64_t blocks_per_table(const Search& search, std::int64_t tile, std::int64_t resident,
                                     const simt::Device& device) {
  return clamp_to<std::int64_t>(device.multiprocessors * resident / search.table_count, 1,
                                ceil_div(search.queries_per_table, tile));
}

/// How many blocks of this much shared memory share a multiprocessor, up to `most`.
inline std::int64_t resident_blocks(std::size_t shared_bytes, std::int64_t most, const simt::Device& device) {
  constexpr std::size_t kReservedPerBlock = 1024;
  return clamp_to(static_cast<std::int64_t>(device.max_shared_bytes / (shared_bytes + kReservedPerBlock)), 1,
                  most);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
