// Entries in the workspace, as two arrays. Keys are as wide as the elements, so narrow types take less room
// and sort sooner.
#pragma once

#include "kernels/common/execution.h"
#include "kernels/topk/parts/sources.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

template <class Bits, class Index = std::uint32_t>
struct StoredEntries {
  using Entry = typename Row<Bits, Index>::Entry;
  Bits* keys;
  Index* columns;

  static StoredEntries in_scratch(std::int64_t count, Execution& execution) {
    return {execution.scratch<Bits>(count), execution.scratch<Index>(count)};
  }
  [[nodiscard]] SIMT_DEVICE StoredEntries from(std::int64_t first) const {
    return {keys + first, columns + first};
  }

  template <class Place>
  SIMT_DEVICE void put(Place place, const Entry& entry) const {
    keys[place] = static_cast<Bits>(entry.key >> kKeyShift<Bits>);
    columns[place] = entry.index;
  }

  template <class Place>
  [[nodiscard]] SIMT_DEVICE Entry at(Place place) const {
    return {static_cast<KeyOf<Bits>>(KeyOf<Bits>{keys[place]} << kKeyShift<Bits>), columns[place]};
  }

  [[nodiscard]] SIMT_DEVICE auto first(Index count, Team team = Team::this_block()) const {
    const auto entry_at = [*this](Index place) { return at(place); };
    return Listed<Entry, decltype(entry_at)>{count, entry_at, team};
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
