// What the kernels of `guided` hand to each other through the workspace.
#pragma once

#include "kernels/searchsorted/cell_map.h"
#include "kernels/searchsorted/search.h"
#include "kernels/simt/vector.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

/// A cell's first entry, and the keys from it on, which settle most queries in one read. Past the table's end
/// they are the highest key.
template <class Key>
struct alignas(simt::kVectorBytes) KeyedCell {
  static constexpr unsigned kKeys = 3;
  Key start;
  Key keys[kKeys];
};

template <class Bits>
struct Guide {
  using Key = KeyOf<Bits>;
  struct Findings {
    KeyRange<Key> range;
    bool queries_are_ordered;
  };

  Search search;
  CellDensity density;
  std::int64_t tiles;
  unsigned max_stretch;
  std::uint32_t crowded_above;  ///< More entries than this seldom share a cell by chance.
  /// A cell's start is only an estimate, which may differ from the true one in so many low bits.
  unsigned grain_bits;
  Findings* findings;
  std::uint32_t* zone_starts;   ///< The first entry of each zone, and then the table's size.
  std::uint32_t* cell_starts;   ///< The same for the cells.
  KeyedCell<Key>* keyed_cells;  ///< If not null, in place of cell_starts.
  std::uint32_t* tile_ends;     ///< Where the first and the last query of each tile lie in the table.

  [[nodiscard]] SIMT_DEVICE std::uint32_t size() const { return static_cast<std::uint32_t>(search.size()); }
  [[nodiscard]] SIMT_DEVICE auto key_at() const {
    return [this](std::uint32_t i) { return search.entry<Bits>(i); };
  }

  [[nodiscard]] SIMT_DEVICE Zone zone(unsigned index) const {
    const std::uint32_t first = density.first_cell(index, zone_starts[index]);
    return {first, density.first_cell(index + 1, zone_starts[index + 1]) - first};
  }

  /// A block copies all zones to its shared memory.
  SIMT_DEVICE void stage_zones(Zone* zones) const {
    for (unsigned index = simt::thread_index(); index < kZones; index += simt::block_size())
      zones[index] = zone(index);
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
