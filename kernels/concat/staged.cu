// `staged`: a tile of 32 rows passes through shared memory. Those rows of a narrow part are one contiguous
// run, and so is each row of the whole, so both sides coalesce however narrow or odd the parts are. It wins
// on feature columns of a few elements.
#include "kernels/concat/parts.h"

namespace lockstep::inline LOCKSTEP_TARGET::parts {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kWarps = kThreads / simt::kWarpSize;
constexpr unsigned kRows = simt::kWarpSize;

/// A part that has w columns in the tile has 32 w units there, which a warp moves in w steps. So there is a
/// step for each column of the tile, and this describes it.
template <class Unit>
struct alignas(16) Step {
  Unit* corner;         ///< The part's first unit in the tile's columns, in row 0.
  std::int64_t stride;  ///< The part's full width.
  unsigned first_unit;  ///< Of the part's 32 w.
  unsigned first_column;
  unsigned width;
  unsigned reciprocal;  ///< unit / width is unit * reciprocal >> kReciprocalBits, for units of one tile.
};

constexpr unsigned kReciprocalBits = 22;

template <class Unit, bool ToWhole>
struct StagedKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = 4;
  static constexpr unsigned kCols = sizeof(Unit) <= 2 ? 256 : 512 / sizeof(Unit);
  /// Rows start an odd number of banks apart, and far enough that a narrow part's rows rarely collide.
  static constexpr unsigned kPitch = kCols + (sizeof(Unit) <= 4 ? 28 / sizeof(Unit) : 1);
  static constexpr unsigned kStepsPerWarp = kCols / kWarps;
  static constexpr std::size_t kSharedBytes =
      kCols * sizeof(Step<Unit>) + std::size_t{kRows} * kPitch * sizeof(Unit);

  Matrix<Unit> matrix;
  std::int64_t tiles_across;
  std::int64_t rows_per_block;
  std::int64_t tasks;

  SIMT_DEVICE static Step<Unit>* steps() { return simt::shared_memory<Step<Unit>>(); }
  SIMT_DEVICE static Unit* tile() { return simt::shared_memory<Unit>(kCols * sizeof(Step<Unit>)); }

  SIMT_DEVICE void run() const {
    for (std::int64_t task = simt::block_index(); task < tasks; task += simt::grid_size()) {
      const std::int64_t left = task % tiles_across * kCols;
      const auto cols = static_cast<unsigned>(min_of<std::int64_t>(matrix.cols - left, kCols));
      if (simt::thread_index() < cols) describe_step(left, cols);
      simt::sync_block();

      const std::int64_t begin = task / tiles_across * rows_per_block;
      const std::int64_t end = min_of(begin + rows_per_block, matrix.rows);
      for (std::int64_t top = begin; top < end; top += kRows) {
        const auto rows = static_cast<unsigned>(min_of<std::int64_t>(end - top, kRows));
        Unit* corner = matrix.whole + top * matrix.cols + left;
        const auto in_parts = [&](unsigned i) { return place_in_part(top, rows, cols, i); };
        const auto in_whole = [&](unsigned i) { return place_in_whole(corner, rows, cols, i); };
        if constexpr (ToWhole) {
          pass(in_parts, in_whole);
        } else {
          pass(in_whole, in_parts);
        }
      }
    }
  }

  SIMT_DEVICE void describe_step(std::int64_t left, unsigned cols) const {
    const Part<Unit>* part = matrix.parts.find(left + simt::thread_index());
    const std::int64_t begin = max_of(part->first, left);
    const auto first_column = static_cast<unsigned>(begin - left);
    const auto width = static_cast<unsigned>(min_of(part[1].first, left + cols) - begin);
    steps()[simt::thread_index()] = {matrix.locate(part, 0, begin),
                                     part[1].first - part->first,
                                     (simt::thread_index() - first_column) * kRows,
                                     first_column,
                                     width,
                                     ceil_div(1U << kReciprocalBits, width)};
  }

  struct Place {
    Unit* global;
    unsigned in_tile;
    bool live;
  };

  SIMT_DEVICE static Place place_in_part(std::int64_t top, unsigned rows, unsigned cols, unsigned i) {
    const unsigned index = simt::warp_index() * kStepsPerWarp + i;
    if (index >= cols) return {nullptr, 0, false};
    const Step<Unit> step = steps()[index];
    const unsigned unit = step.first_unit + simt::lane_index();
    const unsigned row = unit * step.reciprocal >> kReciprocalBits;
    const unsigned column = unit - row * step.width;
    return {step.corner + (top + row) * step.stride + column, row * kPitch + step.first_column + column,
            row < rows};
  }

  [[nodiscard]] SIMT_DEVICE Place place_in_whole(Unit* corner, unsigned rows, unsigned cols,
                                                 unsigned i) const {
    constexpr unsigned kStepsPerRow = kCols / simt::kWarpSize;
    const unsigned row = simt::warp_index() * (kRows / kWarps) + i / kStepsPerRow;
    const unsigned column = i % kStepsPerRow * simt::kWarpSize + simt::lane_index();
    return {corner + row * matrix.cols + column, row * kPitch + column, row < rows && column < cols};
  }

  template <class Source, class Target>
  SIMT_DEVICE static void pass(Source source, Target target) {
    constexpr unsigned kInFlight = min_of(kStepsPerWarp, 16);
    SIMT_NO_UNROLL
    for (unsigned first = 0; first < kStepsPerWarp; first += kInFlight) {
      Unit values[kInFlight] = {};
      unsigned places[kInFlight];
      SIMT_UNROLL
      for (unsigned i = 0; i < kInFlight; ++i) {
        const Place place = source(first + i);
        places[i] = place.live ? place.in_tile : kAllOnes<unsigned>;
        if (place.live) values[i] = *place.global;
      }
      SIMT_UNROLL
      for (unsigned i = 0; i < kInFlight; ++i) {
        if (places[i] != kAllOnes<unsigned>) tile()[places[i]] = values[i];
      }
    }
    simt::sync_block();
    SIMT_UNROLL
    for (unsigned i = 0; i < kStepsPerWarp; ++i) {
      if (const Place place = target(i); place.live) *place.global = tile()[place.in_tile];
    }
    simt::sync_block();
  }
};

template <class Unit, bool ToWhole>
void launch(const Matrix<Unit>& matrix, Execution& execution) {
  using Kernel = StagedKernel<Unit, ToWhole>;
  // A block stays for a few tiles, to spread the cost of describing its steps, while that leaves many waves.
  const std::int64_t across = ceil_div<std::int64_t>(matrix.cols, Kernel::kCols);
  const std::int64_t tiles = across * ceil_div<std::int64_t>(matrix.rows, kRows);
  const std::int64_t rows_per_block =
      kRows * clamp_to<std::int64_t>(tiles / (execution.device().multiprocessors * 32), 1, 8);
  const std::int64_t tasks = across * ceil_div(matrix.rows, rows_per_block);
  execution.launch({min_of(tasks, simt::kMaxGridSize), kThreads, Kernel::kSharedBytes},
                   Kernel{matrix, across, rows_per_block, tasks});
}

}  // namespace

void staged(const Layout& layout, const Pointers& pointers, Execution& execution) {
  with_matrix(layout, pointers, simt::kVectorBytes, kMostInline, execution,
              [&]<class Unit>(const Matrix<Unit>& matrix) {
                if (matrix.to_whole) {
                  launch<Unit, true>(matrix, execution);
                } else {
                  launch<Unit, false>(matrix, execution);
                }
              });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::parts
