// `wide`: each block takes an equal tile of the whole, in the widest units that all parts allow. A thread
// looks its part up only when it leaves the one before, so with wide parts this is a plain copy.
#include "kernels/common/divisor.h"
#include "kernels/concat/parts.h"

namespace lockstep::inline LOCKSTEP_TARGET::parts {
namespace {

constexpr unsigned kThreads = 256;

template <class Unit, bool ToWhole>
struct WideKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kPerThread = kUnitsInFlight<Unit>;
  static constexpr unsigned kTile = kThreads * kPerThread;

  Matrix<Unit> matrix;
  Divisor<std::uint64_t> cols;

  SIMT_DEVICE void run() const {
    const std::int64_t total = matrix.rows * matrix.cols;
    for (auto tile = std::int64_t{simt::block_index()} * kTile; tile < total;
         tile += std::int64_t{simt::grid_size()} * kTile) {
      // Each warp has a stretch of its own, so that a thread's units lie close together.
      const std::int64_t first =
          tile + simt::warp_index() * (kPerThread * simt::kWarpSize) + simt::lane_index();
      if (first < total) move_units(first, static_cast<int>(min_of<std::int64_t>(total - first, kTile)));
    }
  }

  SIMT_DEVICE void move_units(std::int64_t first, int reach) const {
    constexpr int kStep = simt::kWarpSize;
    Unit values[kPerThread] = {};
    Unit* in_parts[kPerThread] = {};
    int part_ends = 0;  // As a distance from `first`.
    SIMT_UNROLL
    for (int i = 0; i < static_cast<int>(kPerThread); ++i) {
      if (i * kStep >= reach) continue;
      if (!ToWhole) values[i] = matrix.whole[first + i * kStep];
      if (i > 0 && i * kStep < part_ends) {
        in_parts[i] = in_parts[i - 1] + kStep;
      } else {
        const auto [row, column] = cols.divide(static_cast<std::uint64_t>(first + i * kStep));
        const Part<Unit>* part = matrix.parts.find(static_cast<std::int64_t>(column));
        in_parts[i] = matrix.locate(part, static_cast<std::int64_t>(row), static_cast<std::int64_t>(column));
        part_ends = i * kStep + static_cast<int>(min_of<std::int64_t>(
                                    part[1].first - static_cast<std::int64_t>(column), kTile));
      }
      if (ToWhole) values[i] = *in_parts[i];
    }
    SIMT_UNROLL
    for (int i = 0; i < static_cast<int>(kPerThread); ++i) {
      if (i * kStep < reach) *(ToWhole ? matrix.whole + first + i * kStep : in_parts[i]) = values[i];
    }
  }
};

}  // namespace

void wide(const Layout& layout, const Pointers& pointers, Execution& execution) {
  with_matrix(layout, pointers, simt::kVectorBytes, kMostInline, execution,
              [&]<class Unit>(const Matrix<Unit>& matrix) {
                const std::int64_t tiles =
                    ceil_div<std::int64_t>(matrix.rows * matrix.cols, WideKernel<Unit, true>::kTile);
                const simt::LaunchShape shape{min_of(tiles, simt::kMaxGridSize), kThreads};
                const Divisor cols(static_cast<std::uint64_t>(max_of<std::int64_t>(matrix.cols, 1)));
                if (matrix.to_whole) {
                  execution.launch(shape, WideKernel<Unit, true>{matrix, cols});
                } else {
                  execution.launch(shape, WideKernel<Unit, false>{matrix, cols});
                }
              });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::parts
