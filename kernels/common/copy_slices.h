// Copies equal slices between places that a router names, for stitch and partition.
//
// Blocks take equal tiles of units whatever the slice's width, so wide and narrow slices fill the device
// alike. A block first looks up the routes of its tile's slices, all at once, and then moves the units.
#pragma once

#include "kernels/common/divisor.h"
#include "kernels/common/execution.h"
#include "kernels/common/units.h"

namespace lockstep::inline LOCKSTEP_TARGET {

struct alignas(16) Route {
  const std::byte* source;  ///< Null to write zeros.
  std::byte* target;        ///< Null to skip the slice.
};

/// Visits [0, count) as `streams` equal stretches that advance together. Inputs that each sweep the same
/// output then meet in the L2 cache, and do not each fetch it from memory.
struct Interleaving {
  std::int64_t count;
  std::int64_t streams;
  std::int64_t per_stream;

  static Interleaving of(std::int64_t count, std::int64_t streams) {
    streams = clamp_to<std::int64_t>(streams, 1, max_of<std::int64_t>(count, 1));
    return {count, streams, ceil_div(count, streams)};
  }
  [[nodiscard]] SIMT_HOST_DEVICE std::int64_t steps() const { return streams * per_stream; }
  /// It may lie past the end.
  [[nodiscard]] SIMT_DEVICE std::int64_t at(std::int64_t step) const {
    return streams == 1 ? step : step % streams * per_stream + step / streams;
  }
};

inline constexpr unsigned kCopyThreads = 256;

/// A router works in two steps, so that a thread's loads overlap: `fetch(slice)` starts them, and
/// `route(slice, fetched)` uses them.
template <class Unit, class Router>
struct CopySlicesKernel {
  static constexpr unsigned kMaxThreads = kCopyThreads;
  static constexpr unsigned kMinBlocks = 4;
  static constexpr unsigned kPerThread = kUnitsInFlight<Unit>;
  static constexpr unsigned kRound = kCopyThreads * kPerThread;

  Router router;
  std::int64_t units;
  unsigned tile_units;  ///< Whole rounds, which touch at most kRound slices.
  Divisor<std::uint64_t> width;
  /// The width capped at a tile, which then touches at most two slices.
  Divisor<std::uint32_t> capped_width;
  Interleaving tiles;

  SIMT_DEVICE void run() const {
    for (std::int64_t step = simt::block_index(); step < tiles.steps(); step += simt::grid_size()) {
      const std::int64_t tile = tiles.at(step);
      if (tile < tiles.count) copy_tile(tile * tile_units);
    }
  }

  SIMT_DEVICE void copy_tile(std::int64_t first) const {
    const auto count = static_cast<unsigned>(min_of<std::int64_t>(units - first, tile_units));
    const auto [first_slice, offset] = width.divide(static_cast<std::uint64_t>(first));
    // Where the tile starts within the last capped_width units of its first slice.
    const auto lead = capped_width.value() - static_cast<unsigned>(min_of<std::uint64_t>(
                                                 width.value() - offset, capped_width.value()));
    find_routes(static_cast<std::int64_t>(first_slice), capped_width.divide(lead + count - 1).quotient + 1,
                (static_cast<std::int64_t>(offset) - lead) * static_cast<std::int64_t>(sizeof(Unit)));
    simt::sync_block();
    for (unsigned unit = lead + simt::thread_index(); unit < lead + count; unit += kRound)
      copy_round(unit, lead + count);
    simt::sync_block();
  }

  SIMT_DEVICE void copy_round(unsigned first, unsigned end) const {
    const Route* routes = simt::shared_memory<Route>();
    Unit values[kPerThread] = {};
    Unit* targets[kPerThread] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      const unsigned unit = first + i * kCopyThreads;
      if (unit >= end) continue;
      const auto [slice, column] = capped_width.divide(unit);
      const Route route = routes[slice];
      if (route.source != nullptr) values[i] = reinterpret_cast<const Unit*>(route.source)[column];
      if (route.target != nullptr) targets[i] = reinterpret_cast<Unit*>(route.target) + column;
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      if (targets[i] != nullptr) simt::store_contended(targets[i], values[i]);
    }
  }

  SIMT_DEVICE void find_routes(std::int64_t first_slice, unsigned slices, std::int64_t first_skip) const {
    decltype(router.fetch(0)) fetched[kPerThread] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      const unsigned slice = i * kCopyThreads + simt::thread_index();
      if (slice < slices) fetched[i] = router.fetch(first_slice + slice);
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      const unsigned slice = i * kCopyThreads + simt::thread_index();
      if (slice >= slices) continue;
      Route route = router.route(first_slice + slice, fetched[i]);
      if (slice == 0 && route.source != nullptr) route.source += first_skip;
      if (slice == 0 && route.target != nullptr) route.target += first_skip;
      simt::shared_memory<Route>()[slice] = route;
    }
  }
};

/// `unit_bytes` must divide `slice_bytes` and every address that the router gives.
template <class Router>
void copy_slices(const Router& router, std::int64_t slices, std::int64_t slice_bytes, int unit_bytes,
                 std::int64_t streams, Execution& execution) {
  if (slices == 0 || slice_bytes == 0) return;
  with_unit(unit_bytes, [&]<class Unit>(Unit) {
    using Kernel = CopySlicesKernel<Unit, Router>;
    const std::int64_t width = slice_bytes / unit_bytes;
    // A round of narrow units is too short to hide the look-up of its routes, so tiles take several.
    const std::int64_t to_fill_device =
        slices * width / (Kernel::kRound * execution.device().multiprocessors * 8);
    const auto tile =
        static_cast<unsigned>(Kernel::kRound * clamp_to<std::int64_t>(min_of(width / 2, to_fill_device), 1,
                                                                      sizeof(Unit) <= 2 ? 8 : 1));
    const auto capped = static_cast<std::uint32_t>(min_of<std::int64_t>(width, tile));
    const auto tiles = Interleaving::of(ceil_div<std::int64_t>(slices * width, tile), streams);
    execution.launch(
        {min_of(tiles.steps(), simt::kMaxGridSize), kCopyThreads, (tile / capped + 2) * sizeof(Route)},
        Kernel{router, slices * width, tile, Divisor<std::uint64_t>(static_cast<std::uint64_t>(width)),
               Divisor(capped), tiles});
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
