// For `guided` on scattered queries: finds where each cell of the map starts in the table.
#pragma once

#include "kernels/searchsorted/guide.h"
#include "kernels/simt/floats.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

template <class Bits>
struct BuildCellsKernel {
  static constexpr unsigned kMaxThreads = 256;
  static constexpr std::uint32_t kUnknown = kAllOnes<std::uint32_t>;
  Guide<Bits> guide;
  /// The neighbouring cells that a thread builds. Only the first needs a long search.
  unsigned run_length;

  SIMT_DEVICE void run() const {
    if (guide.findings->queries_are_ordered) return;
    const auto range = guide.findings->range;
    const std::uint32_t cells = guide.density.cell_count(guide.size());
    const std::int64_t step = simt::grid_thread_count() * run_length;
    for (std::int64_t first = simt::grid_thread_index() * run_length; first <= cells; first += step) {
      const auto last = static_cast<std::uint32_t>(min_of<std::int64_t>(first + run_length - 1, cells));
      const auto starts_by = [&](unsigned zone, std::int64_t cell) {
        return guide.density.first_cell(zone, guide.zone_starts[zone]) <= cell;
      };
      unsigned zone =
          partition_point(1U, kZones, [&](unsigned probe) { return starts_by(probe, first); }) - 1;
      std::uint32_t start = kUnknown;
      SIMT_NO_UNROLL
      for (auto cell = static_cast<std::uint32_t>(first); cell <= last; ++cell) {
        if (zone + 1 < kZones && starts_by(zone + 1, cell)) ++zone;
        start = start_of(cell, zone, range, start);
        if (guide.keyed_cells != nullptr) {
          guide.keyed_cells[cell] = keyed_cell(start);
        } else {
          guide.cell_starts[cell] = start;
        }
      }
    }
  }

  /// It reads only the last entry of each grain of 2^grain_bits, and interpolates between two of those.
  /// `previous` is the start of the cell before.
  [[nodiscard]] SIMT_DEVICE std::uint32_t start_of(std::uint32_t cell, unsigned zone_index,
                                                   const KeyRange<KeyOf<Bits>>& range,
                                                   std::uint32_t previous) const {
    const Zone zone = guide.zone(zone_index);
    const std::uint32_t begin = guide.zone_starts[zone_index];
    const std::uint32_t end = guide.zone_starts[zone_index + 1];
    const auto place_of = [&](std::uint32_t i) {
      return range.place_in(zone, range.scale(guide.key_at()(i)));
    };
    const unsigned bits = guide.grain_bits;
    const auto is_before = [&](std::uint32_t number) {
      return place_of(((number + 1) << bits) - 1).cell < cell;
    };
    std::uint32_t first = begin >> bits;
    std::uint32_t last = end >> bits;
    if (previous != kUnknown) {
      first = clamp_to(previous >> bits, first, last);
      if (const std::uint32_t near = first + (guide.crowded_above >> bits) + 1;
          near < last && !is_before(near))
        last = near;
    }
    const std::uint32_t grain = 1U << bits;
    const std::uint32_t low = partition_point(first, last, is_before) << bits;
    if (grain == 1 || low <= begin || low + grain > end) return clamp_to(low, begin, end);

    simt::mark<"searchsorted.estimated_cell_start">();
    const auto past_the_start = [&](std::uint32_t i) {
      const CellPlace place = place_of(i);
      return static_cast<float>(static_cast<std::int32_t>(place.cell - cell)) +
             static_cast<float>(place.fraction) * 0x1p-32F;
    };
    const float before = -past_the_start(low - 1);
    const float share = simt::saturate(before / (before + past_the_start(low + grain - 1)));
    return low + min_of(static_cast<std::uint32_t>(share * static_cast<float>(grain)), grain - 1);
  }

  [[nodiscard]] SIMT_DEVICE auto keyed_cell(std::uint32_t start) const {
    KeyedCell<KeyOf<Bits>> cell{start, {}};
    SIMT_UNROLL
    for (unsigned i = 0; i < cell.kKeys; ++i)
      cell.keys[i] = start + i < guide.size() ? guide.key_at()(start + i) : kAllOnes<KeyOf<Bits>>;
    return cell;
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
