// `gather` and `wide_gather`: atomicMax leaves each row's last writer in a table, and the output is then
// written once, in order, so duplicates and gaps cost nothing extra. The classic `gather` gives a thread an
// element; `wide_gather` looks a slice up once and moves it in wide units.
#include "kernels/dynamic_stitch/stitch.h"
#include "kernels/simt/collectives.h"

namespace lockstep::inline LOCKSTEP_TARGET::stitch {
namespace {

constexpr unsigned kThreads = 256;

/// A winner is its slice's number plus 1, and 0 is a gap. Without a table, the indices are only checked.
template <class Winner>
struct FindWinnersKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kPerThread = 4;
  Stitch stitch;
  Winner* winners;
  Interleaving tiles;

  SIMT_DEVICE void run() const {
    for (std::int64_t step = simt::block_index(); step < tiles.steps(); step += simt::grid_size()) {
      const std::int64_t first = tiles.at(step) * kThreads * kPerThread + simt::thread_index();
      std::int64_t rows[kPerThread] = {};
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerThread; ++i) {
        const std::int64_t slice = first + i * kThreads;
        if (slice >= stitch.slices) continue;
        const Input* input = stitch.inputs.find(slice);
        rows[i] = input->indices.load(slice - input->first);
      }
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerThread; ++i) {
        const std::int64_t slice = first + i * kThreads;
        if (slice < stitch.slices && stitch.check_row(rows[i]) && winners != nullptr) {
          simt::atomic_max(&winners[rows[i]], static_cast<Winner>(slice + 1));
        }
      }
      if (stitch.highest_index != nullptr) raise_highest_index(rows);
    }
  }

  SIMT_DEVICE void raise_highest_index(const std::int64_t (&rows)[kPerThread]) const {
    std::uint64_t highest = 0;
    for (const std::int64_t row : rows) highest = max_of(highest, static_cast<std::uint64_t>(row));
    highest = simt::warp_max(highest);
    if (simt::lane_index() == 0 && highest > simt::poll(stitch.highest_index))
      simt::atomic_max(stitch.highest_index, highest);
  }
};

template <class Winner>
void find_winners(const Stitch& stitch, Winner* winners, Execution& execution) {
  using Kernel = FindWinnersKernel<Winner>;
  const auto tiles = Interleaving::of(ceil_div<std::int64_t>(stitch.slices, kThreads * Kernel::kPerThread),
                                      stitch.inputs.count);
  if (stitch.highest_index != nullptr) execution.zero(stitch.highest_index, sizeof *stitch.highest_index);
  execution.launch({min_of(tiles.steps(), simt::kMaxGridSize), kThreads}, Kernel{stitch, winners, tiles});
}

template <class Winner>
struct WinnerRouter {
  Stitch stitch;
  const Winner* winners;

  [[nodiscard]] SIMT_DEVICE Winner fetch(std::int64_t row) const { return winners[row]; }

  [[nodiscard]] SIMT_DEVICE Route route(std::int64_t row, Winner winner) const {
    const auto slice = static_cast<std::int64_t>(winner) - 1;
    if (winner == 0) simt::mark<"dynamic_stitch.gap">();
    return {winner == 0 ? nullptr : stitch.source(stitch.inputs.find(slice), slice),
            stitch.output + row * stitch.slice_bytes};
  }
};

template <class Unit, class Winner>
struct GatherKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  WinnerRouter<Winner> router;
  Divisor<std::uint64_t> width;
  std::int64_t units;

  SIMT_DEVICE void run() const {
    for (std::int64_t i = simt::grid_thread_index(); i < units; i += simt::grid_thread_count()) {
      const auto [row, column] = width.divide(static_cast<std::uint64_t>(i));
      const Route route =
          router.route(static_cast<std::int64_t>(row), router.fetch(static_cast<std::int64_t>(row)));
      reinterpret_cast<Unit*>(route.target)[column] =
          route.source == nullptr ? Unit{} : reinterpret_cast<const Unit*>(route.source)[column];
    }
  }
};

template <class Function>
void with_winners(const Stitch& stitch, bool wide_table, Execution& execution, Function function) {
  with_position_type(wide_table, [&]<class Winner>(Winner) {
    auto* winners = execution.zeroed_scratch<Winner>(stitch.rows);
    find_winners(stitch, winners, execution);
    function(WinnerRouter<Winner>{stitch, winners});
  });
}

}  // namespace

void gather(const Stitch& stitch, int element_bytes, bool wide_table, Execution& execution) {
  with_winners(stitch, wide_table, execution, [&]<class Winner>(const WinnerRouter<Winner>& router) {
    with_unit(min_of(element_bytes, stitch.widest_unit), [&]<class Unit>(Unit) {
      const std::int64_t width = stitch.slice_bytes / static_cast<std::int64_t>(sizeof(Unit));
      execution.launch(execution.looping_grid(stitch.rows * width, kThreads),
                       GatherKernel<Unit, Winner>{router, Divisor(static_cast<std::uint64_t>(width)),
                                                  stitch.rows * width});
    });
  });
}

void wide_gather(const Stitch& stitch, bool wide_table, Execution& execution) {
  // A slice of one unit has no route to share.
  if (stitch.slice_bytes == stitch.widest_unit)
    return gather(stitch, stitch.widest_unit, wide_table, execution);
  with_winners(stitch, wide_table, execution, [&](const auto& router) {
    copy_slices(router, stitch.rows, stitch.slice_bytes, stitch.widest_unit, 1, execution);
  });
}

void check_indices(const Stitch& stitch, Execution& execution) {
  find_winners<std::uint32_t>(stitch, nullptr, execution);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::stitch
