// `scatter`: where every row has one writer, slices go straight to their rows in one launch. The inputs
// advance together, so that narrow slices bound for one sector of the output meet in the L2 cache.
#include "kernels/dynamic_stitch/stitch.h"

namespace lockstep::inline LOCKSTEP_TARGET::stitch {
namespace {

struct ScatterRouter {
  struct Fetched {
    const std::byte* source;
    std::int64_t row;
  };
  Stitch stitch;

  [[nodiscard]] SIMT_DEVICE Fetched fetch(std::int64_t slice) const {
    const Input* input = stitch.inputs.find(slice);
    return {stitch.source(input, slice), input->indices.load(slice - input->first)};
  }

  [[nodiscard]] SIMT_DEVICE Route route(std::int64_t /*slice*/, const Fetched& fetched) const {
    return {fetched.source,
            stitch.check_row(fetched.row) ? stitch.output + fetched.row * stitch.slice_bytes : nullptr};
  }
};

/// Slices of one unit need no routes in shared memory. A thread looks an input up only when it leaves one.
template <class Unit>
struct ScatterUnitsKernel {
  static constexpr unsigned kMaxThreads = kCopyThreads;
  static constexpr unsigned kMinBlocks = 4;
  static constexpr unsigned kPerThread = kUnitsInFlight<Unit>;
  static constexpr unsigned kTile = kCopyThreads * kPerThread;

  Stitch stitch;
  Interleaving tiles;

  SIMT_DEVICE void run() const {
    for (std::int64_t step = simt::block_index(); step < tiles.steps(); step += simt::grid_size()) {
      const std::int64_t first = tiles.at(step) * kTile + simt::thread_index();
      if (first < stitch.slices) scatter_from(first);
    }
  }

  SIMT_DEVICE void scatter_from(std::int64_t first) const {
    Unit values[kPerThread] = {};
    std::int64_t rows[kPerThread] = {};
    const auto fetch = [&](unsigned i, const Input& input) {
      const std::int64_t at = first - input.first + i * kCopyThreads;
      values[i] = reinterpret_cast<const Unit*>(input.data)[at];
      rows[i] = input.indices.load(at);
    };
    const auto reach = static_cast<unsigned>(min_of<std::int64_t>(stitch.slices - first, kTile));
    const Input* found = stitch.inputs.find(first);
    if (first + (kTile - kCopyThreads) < found[1].first) {
      const Input input = *found;
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerThread; ++i) fetch(i, input);
    } else {
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerThread; ++i) {
        if (i * kCopyThreads < reach) fetch(i, *stitch.inputs.find(first + i * kCopyThreads));
      }
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      if (i * kCopyThreads < reach && stitch.check_row(rows[i]))
        simt::store_contended(reinterpret_cast<Unit*>(stitch.output) + rows[i], values[i]);
    }
  }
};

}  // namespace

void scatter(const Stitch& stitch, Execution& execution) {
  if (stitch.slice_bytes == stitch.widest_unit) {
    return with_unit(stitch.widest_unit, [&]<class Unit>(Unit) {
      using Kernel = ScatterUnitsKernel<Unit>;
      const auto tiles =
          Interleaving::of(ceil_div<std::int64_t>(stitch.slices, Kernel::kTile), stitch.inputs.count);
      execution.launch({min_of(tiles.steps(), simt::kMaxGridSize), kCopyThreads}, Kernel{stitch, tiles});
    });
  }
  copy_slices(ScatterRouter{stitch}, stitch.slices, stitch.slice_bytes, stitch.widest_unit,
              stitch.inputs.count, execution);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::stitch
