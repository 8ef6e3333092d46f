// `teams` where a whole block can be the team. It copies the tables of its tile of queries to shared memory
// while those load, so no read from memory waits for another. The code is short, since it is read cold too.
#pragma once

#include "kernels/common/divisor.h"
#include "kernels/searchsorted/shared_keys.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

template <unsigned Threads, unsigned QueriesPerThread, unsigned EntriesPerThread>
class SmallTables {
 public:
  static constexpr unsigned kThreads = Threads;
  static constexpr unsigned kTile = kThreads * QueriesPerThread;
  static constexpr unsigned kMaxEntries = kThreads * EntriesPerThread;

  static bool takes(std::int64_t tables, std::int64_t size, std::int64_t queries_per_table) {
    if (!is_within(tables * queries_per_table, 1, INT32_MAX) || !is_within(tables * size, 1, INT32_MAX))
      return false;
    const std::int64_t tables_per_tile = ceil_div<std::int64_t>(kTile - 1, queries_per_table) + 1;
    return min_of(tables, tables_per_tile) * size <= kMaxEntries;
  }

  SmallTables(std::int64_t tables, std::int64_t size, std::int64_t queries_per_table)
      : queries_per_table_(static_cast<unsigned>(queries_per_table)),
        queries_(static_cast<unsigned>(tables * queries_per_table)),
        size_(static_cast<unsigned>(size)) {
    // From a rung on, halving spreads a warp's probes over the banks, whatever the table's size.
    for (unsigned rung = 0; answers_left(rung) <= size_; ++rung) first_left_ = answers_left(rung);
  }

  [[nodiscard]] simt::LaunchShape shape(std::size_t key_bytes) const {
    return {ceil_div(queries_, kTile), kThreads, kMaxEntries * key_bytes};
  }

  /// Calls `store(number, probe, count)` for each query. The count is of the keys in its table that its probe
  /// is not below. The block's keys stay at the start of shared memory.
  template <class Query, class Entry, class ToProbe, class ToKey, class Store>
  SIMT_DEVICE void search(const Query* queries, const Entry* tables, ToProbe probe_of, ToKey key_of,
                          Store store) const {
    using Key = decltype(key_of(Entry{}));
    const unsigned first = simt::block_index() * kTile;
    const auto number = [&](unsigned place) { return min_of(first + place, queries_ - 1); };
    const auto start = [&](unsigned place) {
      return queries_per_table_.divide(number(place)).quotient * size_;
    };
    const auto own = [](unsigned i) { return i * kThreads + simt::thread_index(); };

    Query loaded[QueriesPerThread];
    SIMT_UNROLL
    for (unsigned i = 0; i < QueriesPerThread; ++i) loaded[i] = queries[number(own(i))];
    const unsigned entry_count = start(kTile - 1) + size_ - start(0);
    const Entry* first_entry = simt::kept(tables + start(0) + own(0));
    Entry entries[EntriesPerThread] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < EntriesPerThread; ++i) {
      if (own(i) < entry_count) entries[i] = first_entry[i * kThreads];
    }
    unsigned starts[QueriesPerThread];
    unsigned found[QueriesPerThread];
    SIMT_UNROLL
    for (unsigned i = 0; i < QueriesPerThread; ++i) found[i] = starts[i] = start(own(i)) - start(0);
    Key* keys = simt::shared_memory<Key>();
    SIMT_UNROLL
    for (unsigned i = 0; i < EntriesPerThread; ++i) keys[own(i)] = key_of(entries[i]);
    Key probes[QueriesPerThread];
    SIMT_UNROLL
    for (unsigned i = 0; i < QueriesPerThread; ++i) probes[i] = probe_of(loaded[i]);
    simt::sync_block();

    SIMT_NO_UNROLL
    for (unsigned answers = size_ + 1, left = first_left_; answers > 1; answers = left, left -= left / 2) {
      SIMT_UNROLL
      for (unsigned i = 0; i < QueriesPerThread; ++i)
        found[i] += probes[i] < keys[found[i] + left - 1] ? 0 : answers - left;
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < QueriesPerThread; ++i) {
      if (first + own(i) < queries_) store(first + own(i), probes[i], found[i] - starts[i]);
    }
  }

 private:
  Divisor<std::uint32_t> queries_per_table_;
  unsigned queries_;
  unsigned size_;
  unsigned first_left_ = 1;  ///< The answers that the first step leaves.
};

/// Calls `launch(small_tables)` with the quickest kind that takes the search. Returns whether one does.
template <class Launch>
bool with_small_tables(std::int64_t tables, std::int64_t size, std::int64_t queries_per_table,
                       const simt::Device& device, Launch launch) {
  const auto tries = [&]<class Tables>() {
    const bool takes = Tables::takes(tables, size, queries_per_table);
    if (takes) launch(Tables(tables, size, queries_per_table));
    return takes;
  };
  // Small blocks spread over the device, but many take long to start.
  using Small = SmallTables<256, 1, 4>;
  const std::int64_t load = ceil_div(tables * queries_per_table, device.multiprocessors);
  if (load <= 2 * Small::kTile && tries.template operator()<Small>()) return true;
  if (tries.template operator()<SmallTables<512, 2, 1>>()) return true;
  // While each query can have a warp, a few blocks would take longer to copy large tables.
  return load > simt::kWarpSize && tries.template operator()<SmallTables<512, 2, 8>>();
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
