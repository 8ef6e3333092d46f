// `wide`: each block takes an equal tile of the whole, in the widest units that all parts allow. A thread
// looks its part up only when it leaves the one before, so with wide parts this is a plain copy.
#include "kernels/common/divisor.h"
#include "kernels/common/warp_copy.h"
#include "kernels/concat/parts.h"

namespace lockstep::inline LOCKSTEP_TARGET::parts {
namespace {

constexpr unsigned kThreads = 256;
constexpr std::int64_t kWarps = kThreads / simt::kWarpSize;

template <class Unit, bool ToWhole, unsigned PerThread>
struct WideKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kTile = kThreads * PerThread;

  Matrix<Unit> matrix;
  Divisor<std::uint64_t> cols;

  SIMT_DEVICE void run() const {
    const std::int64_t total = matrix.rows * matrix.cols;
    for (auto tile = std::int64_t{simt::block_index()} * kTile; tile < total;
         tile += std::int64_t{simt::grid_size()} * kTile) {
      // Each warp has a stretch of its own, so that a thread's units lie close together.
      const std::int64_t first =
          tile + simt::warp_index() * (PerThread * simt::kWarpSize) + simt::lane_index();
      if (first < total) move_units(first, static_cast<int>(min_of<std::int64_t>(total - first, kTile)));
    }
  }

  SIMT_DEVICE void move_units(std::int64_t first, int reach) const {
    constexpr int kStep = simt::kWarpSize;
    Unit values[PerThread] = {};
    Unit* in_parts[PerThread] = {};
    int part_ends = 0;  // As a distance from `first`.
    SIMT_UNROLL
    for (int i = 0; i < static_cast<int>(PerThread); ++i) {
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
    for (int i = 0; i < static_cast<int>(PerThread); ++i) {
      if (i * kStep < reach) *(ToWhole ? matrix.whole + first + i * kStep : in_parts[i]) = values[i];
    }
  }
};

/// For units of one or two bytes: a warp copies each piece of its stretch in shifted vectors.
template <class Unit>
struct RealignKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = 3;

  Matrix<Unit> matrix;
  Divisor<std::uint64_t> cols;
  std::int64_t stretch;

  SIMT_DEVICE void run() const {
    matrix.to_whole ? simt::mark<"concat.realigned">() : simt::mark<"split_v.realigned">();
    const std::int64_t total = matrix.rows * matrix.cols;
    for (std::int64_t first = (simt::block_index() * kWarps + simt::warp_index()) * stretch; first < total;
         first += simt::grid_size() * kWarps * stretch) {
      move_pieces(first, min_of(first + stretch, total));
    }
  }

  SIMT_DEVICE void move_pieces(std::int64_t first, std::int64_t end) const {
    const auto start = cols.divide(static_cast<std::uint64_t>(first));
    auto row = static_cast<std::int64_t>(start.quotient);
    auto column = static_cast<std::int64_t>(start.remainder);
    for (const Part<Unit>* part = matrix.parts.find(column); first < end;) {
      const std::int64_t count = min_of(part[1].first - column, end - first);
      auto* in_whole = reinterpret_cast<std::byte*>(matrix.whole + first);
      auto* in_part = reinterpret_cast<std::byte*>(matrix.locate(part, row, column));
      warp_copy(matrix.to_whole ? in_whole : in_part, matrix.to_whole ? in_part : in_whole,
                static_cast<unsigned>(count * sizeof(Unit)));
      first += count;
      column += count;
      ++part;
      if (column == matrix.cols) {
        part = matrix.parts.items();
        column = 0;
        ++row;
      }
    }
  }
};

template <class Kernel, class Unit, class... Members>
void launch(const Matrix<Unit>& matrix, std::int64_t tile, Execution& execution, Members... members) {
  const std::int64_t tiles = ceil_div(matrix.rows * matrix.cols, tile);
  const Divisor cols(static_cast<std::uint64_t>(max_of<std::int64_t>(matrix.cols, 1)));
  execution.launch({min_of(tiles, simt::kMaxGridSize), kThreads}, Kernel{matrix, cols, members...});
}

template <class Unit, bool ToWhole, unsigned PerThread>
void copy_units(const Matrix<Unit>& matrix, Execution& execution) {
  using Kernel = WideKernel<Unit, ToWhole, PerThread>;
  launch<Kernel>(matrix, Kernel::kTile, execution);
}

template <class Unit>
void realign(const Matrix<Unit>& matrix, Execution& execution) {
  // The stretch with the most pieces sets the time, so stretches are short while the device has warps to
  // spare.
  constexpr unsigned kShortestBytes = 256;
  constexpr std::int64_t kUnitBytes = sizeof(Unit);
  const std::int64_t warps = execution.device().multiprocessors * RealignKernel<Unit>::kMinBlocks * kWarps;
  const std::int64_t bytes_per_warp = ceil_div(matrix.rows * matrix.cols * kUnitBytes, warps);
  const std::int64_t stretch =
      power_of_two_within(bytes_per_warp, kShortestBytes, kMaxWarpCopyBytes) / kUnitBytes;
  launch<RealignKernel<Unit>>(matrix, stretch * kWarps, execution, stretch);
}

template <bool ToWhole, class Unit>
void choose_kernel(const Matrix<Unit>& matrix, const PartsPolicy& policy, Execution& execution) {
  // A thread's look-ups follow each other, so it takes one unit for as long as the device has threads to
  // spare.
  if (matrix.rows * matrix.cols <= execution.device().multiprocessors * policy.max_single_units)
    return copy_units<Unit, ToWhole, 1>(matrix, execution);
  if constexpr (sizeof(Unit) <= 2) {
    if (is_worth_realigning(sizeof(Unit), matrix.cols * sizeof(Unit) / matrix.parts.count))
      return realign(matrix, execution);
  }
  copy_units<Unit, ToWhole, kUnitsInFlight<Unit>>(matrix, execution);
}

}  // namespace

void wide(const Layout& layout, const Pointers& pointers, const PartsPolicy& policy, Execution& execution) {
  if (try_by_part(layout, pointers, policy, execution)) return;
  with_matrix(layout, pointers, simt::kVectorBytes, kMostInline, execution, [&](const auto& matrix) {
    matrix.to_whole ? choose_kernel<true>(matrix, policy, execution)
                    : choose_kernel<false>(matrix, policy, execution);
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::parts
