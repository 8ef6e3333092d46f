// `staged`: a tile of 32 rows passes through shared memory. Those rows of a narrow part are one contiguous
// run, and so is each row of the whole, so both sides move in vectors however narrow or odd the parts are.
// It wins on feature columns of a few elements.
#include "kernels/common/divisor.h"
#include "kernels/concat/parts.h"

namespace lockstep::inline LOCKSTEP_TARGET::parts {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kWarps = kThreads / simt::kWarpSize;
constexpr unsigned kRows = simt::kWarpSize;
constexpr unsigned kVectorsPerThread = kRows / kWarps;
constexpr unsigned kReciprocalBits = 26;

/// A part that has w columns in the tile has 32 w units there. They are cut into w strips of 32, so there is
/// a strip for each column of the tile.
template <class Unit>
struct alignas(16) Strip {
  Unit* corner;              ///< The part's first unit in the tile's columns, in row 0.
  std::int64_t stride;       ///< The part's full width.
  std::uint16_t first_unit;  ///< Of the part's 32 w.
  bool is_run;               ///< The part lies whole in the tile and starts on a vector.
  unsigned first_column;
  unsigned width;
  unsigned reciprocal;  ///< unit / width is unit * reciprocal >> kReciprocalBits, for units of one tile.

  struct Position {
    unsigned row;
    unsigned column;
  };

  /// Within the part.
  [[nodiscard]] SIMT_DEVICE Position position_of(unsigned unit_in_strip) const {
    const unsigned unit = first_unit + unit_in_strip;
    const unsigned row = unit * reciprocal >> kReciprocalBits;
    return {row, unit - row * width};
  }
};

template <class Unit>
struct StagedMemory {
  static constexpr unsigned kPerVector = simt::kPerVector<Unit>;
  static constexpr unsigned kCols = simt::kWarpSize * kPerVector;

  Strip<Unit> strips[kCols];
  Unit units[kRows * (kCols + 2 * kPerVector)];
  std::uint16_t loose_strips[kCols];  ///< Those that are no run.
  unsigned loose_count;
};

template <class Unit, bool ToWhole>
struct StagedKernel {
  using Memory = StagedMemory<Unit>;
  using Vector = simt::Vector<Unit>;
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = ToWhole ? 4 : 5;
  static constexpr unsigned kPerVector = Memory::kPerVector;
  static constexpr unsigned kCols = Memory::kCols;

  Matrix<Unit> matrix;
  /// Where row 0 starts in shared memory, and how far apart rows are: each is as misaligned as in the whole.
  unsigned origin;
  unsigned pitch;
  Divisor<std::uint64_t> tiles_across;
  std::int64_t rows_per_block;
  std::int64_t tasks;

  struct Tile {
    std::int64_t top;
    std::int64_t left;
    unsigned rows;
    unsigned cols;
  };

  SIMT_DEVICE static Memory& memory() { return *simt::shared_memory<Memory>(); }

  SIMT_DEVICE void run() const {
    for (std::int64_t task = simt::block_index(); task < tasks; task += simt::grid_size()) {
      const auto [down, across] = tiles_across.divide(static_cast<std::uint64_t>(task));
      Tile tile{static_cast<std::int64_t>(down) * rows_per_block, static_cast<std::int64_t>(across) * kCols,
                0, 0};
      tile.cols = static_cast<unsigned>(min_of<std::int64_t>(matrix.cols - tile.left, kCols));
      if (simt::thread_index() == 0) memory().loose_count = 0;
      simt::sync_block();
      for (unsigned column = simt::thread_index(); column < tile.cols; column += kThreads)
        describe_strip(tile, column);
      if (ToWhole) simt::sync_block();

      for (const std::int64_t end = min_of(tile.top + rows_per_block, matrix.rows); tile.top < end;
           tile.top += kRows) {
        tile.rows = static_cast<unsigned>(min_of<std::int64_t>(end - tile.top, kRows));
        ToWhole ? move_parts(tile) : move_whole(tile);
        simt::sync_block();
        ToWhole ? move_whole(tile) : move_parts(tile);
        simt::sync_block();
      }
    }
  }

  SIMT_DEVICE void describe_strip(const Tile& tile, unsigned column) const {
    const Part<Unit>* part = matrix.parts.find(tile.left + column);
    const std::int64_t begin = max_of(part->first, tile.left);
    const std::int64_t stride = part[1].first - part->first;
    const auto first_column = static_cast<unsigned>(begin - tile.left);
    const auto width = static_cast<unsigned>(min_of(part[1].first, tile.left + tile.cols) - begin);
    const bool is_run = width == stride && simt::is_aligned(part->data, simt::kVectorBytes);
    memory().strips[column] = {matrix.locate(part, 0, begin),
                               stride,
                               static_cast<std::uint16_t>((column - first_column) * kRows),
                               is_run,
                               first_column,
                               width,
                               ceil_div(1U << kReciprocalBits, width)};
    if (!is_run)
      memory().loose_strips[simt::atomic_add(&memory().loose_count, 1)] = static_cast<std::uint16_t>(column);
  }

  /// A warp moves a row's vectors in one access, and its unaligned head and tail in another.
  SIMT_DEVICE void move_whole(const Tile& tile) const {
    Vector vectors[kVectorsPerThread] = {};
    Unit edges[kVectorsPerThread] = {};
    const auto copy = [&](bool loading) {
      const bool in_tile = loading == ToWhole;
      SIMT_UNROLL
      for (unsigned i = 0; i < kVectorsPerThread; ++i) {
        const unsigned row = simt::warp_index() * kVectorsPerThread + i;
        if (row >= tile.rows) continue;
        Unit* in_whole = matrix.whole + (tile.top + row) * matrix.cols + tile.left;
        Unit* data = in_tile ? memory().units + origin + row * pitch : in_whole;
        const unsigned head = min_of(simt::elements_to_boundary(in_whole), tile.cols);
        const unsigned body = (tile.cols - head) / kPerVector * kPerVector;
        if (const unsigned offset = simt::lane_index() * kPerVector; offset < body) {
          if (loading) vectors[i] = simt::load_vector(data + head + offset);
          if (!loading) simt::store_vector(data + head + offset, vectors[i]);
        }
        if (const unsigned edge = simt::lane_index() + (simt::lane_index() < head ? 0 : body);
            edge < tile.cols) {
          if (loading) edges[i] = data[edge];
          if (!loading) data[edge] = edges[i];
        }
      }
    };
    copy(true);
    copy(false);
  }

  SIMT_DEVICE void move_parts(const Tile& tile) const {
    if (tile.rows < kRows) return move_strips(tile, tile.cols, [](unsigned i) { return i; });
    const unsigned unit_in_strip = simt::thread_index() * kPerVector % kRows;
    const auto for_each_own_run = [&](auto visit) {
      SIMT_UNROLL
      for (unsigned i = 0; i < kVectorsPerThread; ++i) {
        const unsigned column = (i * kThreads + simt::thread_index()) * kPerVector / kRows;
        if (column >= tile.cols) continue;
        const Strip<Unit> strip = memory().strips[column];
        if (strip.is_run)
          visit(i, strip, strip.corner + tile.top * strip.width + (strip.first_unit + unit_in_strip));
      }
    };

    Vector vectors[kVectorsPerThread] = {};
    if (ToWhole)
      for_each_own_run(
          [&](unsigned i, const auto& /*strip*/, Unit* in_part) { vectors[i] = simt::load_vector(in_part); });
    move_strips(tile, memory().loose_count, [](unsigned i) { return memory().loose_strips[i]; });
    for_each_own_run([&](unsigned i, const Strip<Unit>& strip, Unit* in_part) {
      exchange_with_tile(strip, unit_in_strip, vectors[i]);
      if (!ToWhole) simt::store_vector(in_part, vectors[i]);
    });
  }

  /// Walks a vector's units along the rows of their part.
  SIMT_DEVICE void exchange_with_tile(const Strip<Unit>& strip, unsigned unit_in_strip,
                                      Vector& vector) const {
    const auto [row, column] = strip.position_of(unit_in_strip);
    unsigned place = origin + row * pitch + strip.first_column + column;
    unsigned row_end = strip.width - column;
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerVector; ++i) {
      if (i > 0 && i == row_end) {
        place += pitch - strip.width;
        row_end += strip.width;
      }
      if (ToWhole) memory().units[place + i] = vector.at[i];
      if (!ToWhole) vector.at[i] = memory().units[place + i];
    }
  }

  /// A warp a strip and a lane a unit, for the `count` strips that `strip_at` names.
  template <class StripAt>
  SIMT_DEVICE void move_strips(const Tile& tile, unsigned count, StripAt strip_at) const {
    constexpr unsigned kInFlight = sizeof(Unit) <= 4 ? 8 : 32 / sizeof(Unit);
    for (unsigned first = simt::warp_index(); first < count; first += kInFlight * kWarps) {
      Unit values[kInFlight] = {};
      unsigned places[kInFlight];
      SIMT_UNROLL
      for (unsigned i = 0; i < kInFlight; ++i) places[i] = kAllOnes<unsigned>;
      SIMT_UNROLL
      for (unsigned i = 0; i < kInFlight; ++i) {
        if (first + i * kWarps >= count) break;
        const Strip<Unit> strip = memory().strips[strip_at(first + i * kWarps)];
        const auto [row, column] = strip.position_of(simt::lane_index());
        if (row >= tile.rows) continue;
        Unit* in_part = strip.corner + (tile.top + row) * strip.stride + column;
        places[i] = origin + row * pitch + strip.first_column + column;
        if (ToWhole) values[i] = *in_part;
        if (!ToWhole) *in_part = memory().units[places[i]];
      }
      SIMT_UNROLL
      for (unsigned i = 0; i < kInFlight; ++i) {
        if (ToWhole && places[i] != kAllOnes<unsigned>) memory().units[places[i]] = values[i];
      }
    }
  }
};

template <class Unit, bool ToWhole>
void launch(const Matrix<Unit>& matrix, Execution& execution) {
  using Kernel = StagedKernel<Unit, ToWhole>;
  const auto origin = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(matrix.whole) %
                                            simt::kVectorBytes / sizeof(Unit));
  const auto pitch =
      static_cast<unsigned>(Kernel::kCols + Kernel::kPerVector + matrix.cols % Kernel::kPerVector);
  // A block stays for a few tiles, to spread the cost of describing its strips, while that leaves many waves.
  const std::int64_t across = max_of<std::int64_t>(ceil_div<std::int64_t>(matrix.cols, Kernel::kCols), 1);
  const std::int64_t tiles = across * ceil_div<std::int64_t>(matrix.rows, kRows);
  const std::int64_t rows_per_block =
      kRows * clamp_to<std::int64_t>(tiles / (execution.device().multiprocessors * 16), 1, 8);
  const std::int64_t tasks = across * ceil_div(matrix.rows, rows_per_block);
  execution.launch(
      {min_of(tasks, simt::kMaxGridSize), kThreads, sizeof(typename Kernel::Memory)},
      Kernel{matrix, origin, pitch, Divisor(static_cast<std::uint64_t>(across)), rows_per_block, tasks});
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
