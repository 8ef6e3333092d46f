// A monotone map from keys to cells, such that a table's entries spread about evenly over the cells.
//
// The table's range of keys is cut into equal zones, and each zone gets cells in proportion to its entries.
// That follows the table's own distribution, for any dtype. With the first entry of every cell at hand, a
// query is left with the few entries of its own cell. A table that defeats the map costs a binary search.
#pragma once

#include "kernels/common/integer.h"
#include "kernels/simt/simt.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

inline constexpr unsigned kZoneBits = 10;
inline constexpr unsigned kZones = 1U << kZoneBits;

/// Cells for each entry, as a fraction.
struct CellDensity {
  static constexpr unsigned kFractionBits = 8;
  std::uint32_t scaled;

  static CellDensity at_most(std::int64_t cells, std::int64_t entries, std::int64_t most_per_entry) {
    return {static_cast<std::uint32_t>(min_of((cells << kFractionBits) / max_of<std::int64_t>(entries, 1),
                                              most_per_entry << kFractionBits))};
  }
  /// The first cell of a zone that has `entries_before` entries below it. Every zone has at least one.
  [[nodiscard]] SIMT_HOST_DEVICE std::uint32_t first_cell(unsigned zone, std::uint32_t entries_before) const {
    return zone + static_cast<std::uint32_t>(std::uint64_t{entries_before} * scaled >> kFractionBits);
  }
  [[nodiscard]] SIMT_HOST_DEVICE std::uint32_t cell_count(std::uint32_t entries) const {
    return first_cell(kZones, entries);
  }
};

struct alignas(8) Zone {
  std::uint32_t first_cell;
  std::uint32_t cells;
};

struct CellPlace {
  std::uint32_t cell;
  std::uint32_t fraction;  ///< Of 2^32: how far into the cell's range of keys.
};

template <class Key>
class KeyRange {
 public:
  KeyRange() = default;

  /// Leaves out the last two entries at each end, so that infinities or a far outlier do not stretch it.
  template <class KeyAt>
  SIMT_DEVICE KeyRange(KeyAt key_at, std::uint32_t size) {
    const std::uint32_t skipped = size >= 32 ? 2 : 0;
    low_ = size == 0 ? 0 : key_at(skipped);
    high_ = size == 0 ? 0 : max_of<Key>(key_at(size - 1 - skipped), low_);
    spare_bits_ = 8 * sizeof(Key) - max_of(simt::bit_width(static_cast<Key>(high_ - low_)), 1);
  }

  /// Where a key lies, as a fraction of 2^32 or 2^64.
  [[nodiscard]] SIMT_DEVICE Key scale(Key key) const {
    return (clamp_to(key, low_, high_) - low_) << spare_bits_;
  }

  SIMT_DEVICE static unsigned zone_of(Key scaled) {
    return static_cast<unsigned>(scaled >> (8 * sizeof(Key) - kZoneBits));
  }

  SIMT_DEVICE static CellPlace place_in(const Zone& zone, Key scaled) {
    const auto within =
        static_cast<std::uint32_t>(static_cast<Key>(scaled << kZoneBits) >> (8 * sizeof(Key) - 32));
    return {zone.first_cell + simt::multiply_high(within, zone.cells), within * zone.cells};
  }

  [[nodiscard]] SIMT_DEVICE CellPlace place_of(const Zone* zones, Key key) const {
    const Key scaled = scale(key);
    return place_in(zones[zone_of(scaled)], scaled);
  }

  [[nodiscard]] SIMT_DEVICE std::uint32_t cell_of(const Zone* zones, Key key) const {
    return place_of(zones, key).cell;
  }

  /// It never falls as `zone` rises, even if the table is not sorted.
  template <class KeyAt>
  [[nodiscard]] SIMT_DEVICE std::uint32_t entries_before(unsigned zone, KeyAt key_at,
                                                         std::uint32_t size) const {
    return partition_point_by_quarters(0U, size,
                                       [&](std::uint32_t i) { return zone_of(scale(key_at(i))) < zone; });
  }

 private:
  Key low_;
  Key high_;
  unsigned spare_bits_;
};

/// A crowded cell is most often a run of equal entries, which its ends settle. Then `low` meets `high`.
template <class Key, class KeyAt>
SIMT_DEVICE void try_ends(Key probe, std::uint32_t& low, std::uint32_t& high, KeyAt key_at) {
  simt::mark<"searchsorted.crowded_cell">();
  if (key_at(high - 1) <= probe) {
    low = high;
  } else if (key_at(low) > probe) {
    high = low;
  }
}

/// The number of entries that are at most `probe`, given that it lies in [low, high].
template <class Key, class KeyAt>
SIMT_DEVICE std::uint32_t search_cell(Key probe, std::uint32_t low, std::uint32_t high, KeyAt key_at) {
  if (high > low + 16) try_ends(probe, low, high, key_at);
  return partition_point(low, high, [&](std::uint32_t i) { return key_at(i) <= probe; });
}

/// The same, starting from where evenly spread entries would put the answer. That `guess` is seldom more than
/// a few entries off, so it touches one or two sectors of a cell where halving would touch most.
template <class Key, class KeyAt>
SIMT_DEVICE std::uint32_t gallop_in_cell(Key probe, std::uint32_t guess, std::uint32_t low,
                                         std::uint32_t high, KeyAt key_at) {
  std::uint32_t next = clamp_to(guess, low, high - 1);
  SIMT_NO_UNROLL
  for (std::uint32_t step = 1; step <= 16 && low < high; step *= 2) {
    const bool is_above = key_at(next) <= probe;
    low = is_above ? next + 1 : low;
    high = is_above ? high : next;
    const std::uint32_t reach = min_of(step - 1, (high - low) / 2);
    next = is_above ? low + reach : high - 1 - reach;
  }
  return partition_point(low, high, [&](std::uint32_t i) { return key_at(i) <= probe; });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
