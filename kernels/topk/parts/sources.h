// Sets of entries that a block can go over again and again.
//
// A source has `for_each_batch(visit)`. Whole warps call `visit` together, each lane with a few entries, so
// `visit` may use warp operations.
#pragma once

#include "kernels/simt/simt.h"
#include "kernels/topk/parts/rows.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

template <class Entry, unsigned Size>
struct Batch {
  static constexpr unsigned kSize = Size;
  Entry entries[Size];
  bool live[Size];
};

template <class Source, class Visit>
SIMT_DEVICE void for_each_entry(const Source& source, Visit visit) {
  source.for_each_batch([&]<class Batch>(const Batch& batch) {
    SIMT_UNROLL
    for (unsigned i = 0; i < Batch::kSize; ++i) {
      if (batch.live[i]) visit(batch.entries[i]);
    }
  });
}

/// The warps that share a source: those of one block, or of several.
struct Team {
  unsigned warp;
  unsigned warps;

  SIMT_DEVICE static Team of_blocks(unsigned block, unsigned blocks) {
    return {block * simt::warp_count() + simt::warp_index(), blocks * simt::warp_count()};
  }
  SIMT_DEVICE static Team this_block() { return of_blocks(0, 1); }
};

/// Up to four loads in flight, and up to 16 keys in registers.
template <class Bits>
inline constexpr unsigned kVectorsPerBatch = sizeof(Bits) < 4 ? sizeof(Bits) : 4;

/// `count` vectors of a row, named by `vector_at`, and the row's unaligned head and tail.
template <class Row, class VectorAt>
struct RowVectors {
  using Entry = typename Row::Entry;
  using Index = typename Row::Index;
  static constexpr unsigned kVectors = kVectorsPerBatch<typename Row::Bits>;

  const Row& row;
  Index count;
  VectorAt vector_at;
  Team team;

  template <class Visit>
  SIMT_DEVICE void for_each_batch(Visit visit) const {
    constexpr Index kPerWarp = kVectors * simt::kWarpSize;
    for (Index first = team.warp * kPerWarp; first < count; first += team.warps * kPerWarp) {
      visit(load_batch(first + simt::lane_index()));
    }
    if (team.warp == team.warps - 1 && row.edges() > 0) {
      simt::mark<"topk.unaligned_edges">();
      const bool live = simt::lane_index() < row.edges();
      visit(
          Batch<Entry, 1>{{live ? row.at(row.column_of_edge(simt::lane_index())) : Entry::lowest()}, {live}});
    }
  }

 private:
  [[nodiscard]] SIMT_DEVICE auto load_batch(Index first) const {
    Index vectors[kVectors];
    simt::Vector<typename Row::Bits> loaded[kVectors] = {};
    SIMT_UNROLL
    for (unsigned v = 0; v < kVectors; ++v) {
      const Index position = first + v * simt::kWarpSize;
      vectors[v] = position < count ? vector_at(position) : row.vectors;
      if (vectors[v] < row.vectors) loaded[v] = row.load(vectors[v]);
    }
    Batch<Entry, kVectors * Row::kPerVector> batch;
    SIMT_UNROLL
    for (unsigned i = 0; i < kVectors * Row::kPerVector; ++i) {
      const unsigned v = i / Row::kPerVector;
      const unsigned element = i % Row::kPerVector;
      batch.entries[i] = {row.codec.encode(loaded[v].at[element]), row.column_of(vectors[v]) + element};
      batch.live[i] = vectors[v] < row.vectors;
    }
    return batch;
  }
};

template <class Row, class VectorAt>
SIMT_DEVICE RowVectors<Row, VectorAt> some_vectors(const Row& row, typename Row::Index count,
                                                   VectorAt vector_at, Team team = Team::this_block()) {
  return {row, count, vector_at, team};
}

template <class Row>
SIMT_DEVICE auto whole_row(const Row& row, Team team = Team::this_block()) {
  const auto same = [](typename Row::Index vector) { return vector; };
  return some_vectors(row, row.vectors, same, team);
}

/// The entries `entry_at(0)` to `entry_at(count - 1)`, which are usually read from an array.
template <class EntryType, class EntryAt>
struct Listed {
  using Entry = EntryType;
  using Index = typename Entry::Index;
  static constexpr unsigned kPerLane = 4;

  Index count;
  EntryAt entry_at;
  Team team;

  template <class Visit>
  SIMT_DEVICE void for_each_batch(Visit visit) const {
    constexpr Index kPerWarp = kPerLane * simt::kWarpSize;
    for (Index first = team.warp * kPerWarp; first < count; first += team.warps * kPerWarp) {
      Batch<Entry, kPerLane> batch;
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerLane; ++i) {
        const Index position = first + i * simt::kWarpSize + simt::lane_index();
        batch.live[i] = position < count;
        batch.entries[i] = batch.live[i] ? entry_at(position) : Entry::lowest();
      }
      visit(batch);
    }
  }
};

template <class Entry>
SIMT_DEVICE auto entry_array(const Entry* entries, typename Entry::Index count,
                             Team team = Team::this_block()) {
  const auto entry_at = [entries](typename Entry::Index position) { return entries[position]; };
  return Listed<Entry, decltype(entry_at)>{count, entry_at, team};
}

/// Each key with its position in the array.
template <class Key>
SIMT_DEVICE auto key_array(const Key* keys, std::uint32_t count) {
  const auto entry_at = [keys](std::uint32_t position) { return Entry<Key>{keys[position], position}; };
  return Listed<Entry<Key>, decltype(entry_at)>{count, entry_at, Team::this_block()};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
