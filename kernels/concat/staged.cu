// `staged`: a tile of 32 rows passes through shared memory. Those rows of a narrow part are one contiguous
// run, and so is each row of the whole, so both sides move in vectors however narrow or odd the parts are.
// It wins on feature columns of a few elements.
//
// Where the whole's rows are short, several lie side by side in a line of the tile, which then has a multiple
// of 32 rows.
#include "kernels/common/divisor.h"
#include "kernels/concat/parts.h"

namespace lockstep::inline LOCKSTEP_TARGET::parts {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kWarps = kThreads / simt::kWarpSize;
constexpr unsigned kLines = simt::kWarpSize;
constexpr unsigned kVectorsPerThread = kLines / kWarps;

/// The units that a part has in the tile are cut into strips of 32, so there is a strip for each unit of a
/// line.
template <class Unit>
struct alignas(16) Strip {
  Unit* corner;              ///< The part's first unit in the tile's columns, in row 0.
  std::int64_t stride;       ///< The part's full width.
  std::uint16_t first_unit;  ///< Of the part's in the tile.
  bool is_run;               ///< The part lies whole in the tile and starts on a vector.
  unsigned first_column;
  unsigned width;
  unsigned reciprocal;  ///< Of the width, as a fraction of 2^31.

  struct Position {
    unsigned row;
    unsigned column;
  };

  /// Within the part.
  [[nodiscard]] SIMT_DEVICE Position position_of(unsigned unit_in_strip) const {
    const unsigned unit = first_unit + unit_in_strip;
    const unsigned row = simt::multiply_high(2 * unit, reciprocal);
    return {row, unit - row * width};
  }
};

template <class Unit>
struct StagedMemory {
  static constexpr unsigned kPerVector = simt::kPerVector<Unit>;
  static constexpr unsigned kCols = simt::kWarpSize * kPerVector;

  Strip<Unit> strips[kCols];
  Unit units[kLines * (kCols + 2 * kPerVector)];
  std::uint16_t loose_strips[kCols];  ///< Those that are no run.
  unsigned loose_count;
};

template <class Unit, bool ToWhole, bool Stacked>
struct StagedKernel {
  using Memory = StagedMemory<Unit>;
  using Vector = simt::Vector<Unit>;
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = ToWhole ? 4 : 5;
  static constexpr unsigned kPerVector = Memory::kPerVector;
  static constexpr unsigned kCols = Memory::kCols;

  Matrix<Unit> matrix;
  /// Where line 0 starts in shared memory, and how far apart lines are: each is as misaligned as in the
  /// whole.
  unsigned origin;
  unsigned pitch;
  unsigned stacked_bits;
  Divisor<std::uint64_t> tiles_across;
  std::int64_t rows_per_block;
  std::int64_t tasks;

  struct Tile {
    std::int64_t top;
    std::int64_t left;
    unsigned rows;
    unsigned cols;
    unsigned strips;
  };

  /// A line has 2^row_bits() rows.
  [[nodiscard]] SIMT_DEVICE unsigned row_bits() const { return Stacked ? stacked_bits : 0; }
  SIMT_DEVICE static Memory& memory() { return *simt::shared_memory<Memory>(); }

  SIMT_DEVICE void run() const {
    for (std::int64_t task = simt::block_index(); task < tasks; task += simt::grid_size()) {
      const auto [down, across] = tiles_across.divide(static_cast<std::uint64_t>(task));
      Tile tile{static_cast<std::int64_t>(down) * rows_per_block, static_cast<std::int64_t>(across) * kCols,
                0, 0, 0};
      tile.cols = static_cast<unsigned>(min_of<std::int64_t>(matrix.cols - tile.left, kCols));
      tile.strips = tile.cols << row_bits();
      if (simt::thread_index() == 0) memory().loose_count = 0;
      simt::sync_block();
      for (unsigned index = simt::thread_index(); index < tile.strips; index += kThreads)
        describe_strip(tile, index);
      if (ToWhole) simt::sync_block();
      if (Stacked) ToWhole ? simt::mark<"concat.stacked_rows">() : simt::mark<"split_v.stacked_rows">();

      for (const std::int64_t end = min_of(tile.top + rows_per_block, matrix.rows); tile.top < end;
           tile.top += kLines << row_bits()) {
        tile.rows = static_cast<unsigned>(min_of<std::int64_t>(end - tile.top, kLines << row_bits()));
        ToWhole ? move_parts(tile) : move_whole(tile);
        simt::sync_block();
        ToWhole ? move_whole(tile) : move_parts(tile);
        simt::sync_block();
      }
    }
  }

  SIMT_DEVICE void describe_strip(const Tile& tile, unsigned index) const {
    const Part<Unit>* part = matrix.parts.find(tile.left + (index >> row_bits()));
    const std::int64_t begin = max_of(part->first, tile.left);
    const std::int64_t stride = part[1].first - part->first;
    const auto first_column = static_cast<unsigned>(begin - tile.left);
    const auto width = static_cast<unsigned>(min_of(part[1].first, tile.left + tile.cols) - begin);
    const bool is_run = width == stride && simt::is_aligned(part->data, simt::kVectorBytes);
    memory().strips[index] = {matrix.locate(part, 0, begin),
                              stride,
                              static_cast<std::uint16_t>((index - (first_column << row_bits())) * kLines),
                              is_run,
                              first_column,
                              width,
                              ceil_div(1U << 31, width)};
    if (!is_run)
      memory().loose_strips[simt::atomic_add(&memory().loose_count, 1)] = static_cast<std::uint16_t>(index);
  }

  [[nodiscard]] SIMT_DEVICE unsigned place_of_row(const Tile& tile, unsigned row) const {
    return origin + row * tile.cols + (row >> row_bits()) * (pitch - tile.strips);
  }

  /// A warp moves a line's vectors in one access, and its unaligned head and tail in another.
  SIMT_DEVICE void move_whole(const Tile& tile) const {
    Vector vectors[kVectorsPerThread] = {};
    Unit edges[kVectorsPerThread] = {};
    const auto copy = [&](bool loading) {
      const bool in_tile = loading == ToWhole;
      SIMT_UNROLL
      for (unsigned i = 0; i < kVectorsPerThread; ++i) {
        const unsigned line = simt::warp_index() * kVectorsPerThread + i;
        const unsigned row = line << row_bits();
        if (row >= tile.rows) continue;
        const unsigned length = min_of((tile.rows - row) * tile.cols, tile.strips);
        Unit* in_whole = matrix.whole + (tile.top + row) * matrix.cols + tile.left;
        Unit* data = in_tile ? memory().units + origin + line * pitch : in_whole;
        const unsigned head = min_of(simt::elements_to_boundary(in_whole), length);
        const unsigned body = (length - head) / kPerVector * kPerVector;
        if (const unsigned offset = simt::lane_index() * kPerVector; offset < body) {
          if (loading) vectors[i] = simt::load_vector(data + head + offset);
          if (!loading) simt::store_vector(data + head + offset, vectors[i]);
        }
        if (const unsigned edge = simt::lane_index() + (simt::lane_index() < head ? 0 : body);
            edge < length) {
          if (loading) edges[i] = data[edge];
          if (!loading) data[edge] = edges[i];
        }
      }
    };
    copy(true);
    copy(false);
  }

  SIMT_DEVICE void move_parts(const Tile& tile) const {
    if (tile.rows < kLines << row_bits()) return move_strips(tile, tile.strips, [](unsigned i) { return i; });
    const unsigned unit_in_strip = simt::thread_index() * kPerVector % kLines;
    const auto for_each_own_run = [&](auto visit) {
      SIMT_UNROLL
      for (unsigned i = 0; i < kVectorsPerThread; ++i) {
        const unsigned index = (i * kThreads + simt::thread_index()) * kPerVector / kLines;
        if (index >= tile.strips) continue;
        const Strip<Unit> strip = memory().strips[index];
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
      exchange_with_tile(tile, strip, unit_in_strip, vectors[i]);
      if (!ToWhole) simt::store_vector(in_part, vectors[i]);
    });
  }

  /// Walks a vector's units along the rows of their part.
  SIMT_DEVICE void exchange_with_tile(const Tile& tile, const Strip<Unit>& strip, unsigned unit_in_strip,
                                      Vector& vector) const {
    const auto [row, column] = strip.position_of(unit_in_strip);
    unsigned place = place_of_row(tile, row) + strip.first_column + column;
    unsigned row_end = strip.width - column;
    unsigned line_end = row_end + (~row & ((1U << row_bits()) - 1)) * strip.width;
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerVector; ++i) {
      if (i > 0 && i == row_end) {
        place += (Stacked ? tile.cols : pitch) - strip.width;
        row_end += strip.width;
      }
      if (Stacked && i > 0 && i == line_end) {
        place += pitch - tile.strips;
        line_end += strip.width << row_bits();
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
        places[i] = place_of_row(tile, row) + strip.first_column + column;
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

template <class Unit, bool ToWhole, bool Stacked>
void launch(const Matrix<Unit>& matrix, unsigned row_bits, Execution& execution) {
  using Kernel = StagedKernel<Unit, ToWhole, Stacked>;
  const auto origin = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(matrix.whole) %
                                            simt::kVectorBytes / sizeof(Unit));
  const auto pitch = static_cast<unsigned>(Kernel::kCols + Kernel::kPerVector +
                                           (matrix.cols << row_bits) % Kernel::kPerVector);
  // A block stays for a few tiles, to spread the cost of describing its strips, while that leaves many waves.
  const std::int64_t tile_rows = std::int64_t{kLines} << row_bits;
  const std::int64_t across = max_of<std::int64_t>(ceil_div<std::int64_t>(matrix.cols, Kernel::kCols), 1);
  const std::int64_t tiles = across * ceil_div(matrix.rows, tile_rows);
  const std::int64_t rows_per_block =
      tile_rows *
      clamp_to<std::int64_t>(tiles / (execution.device().multiprocessors * 16), 1, ToWhole ? 4 : 2);
  const std::int64_t tasks = across * ceil_div(matrix.rows, rows_per_block);
  execution.launch({min_of(tasks, simt::kMaxGridSize), kThreads, sizeof(typename Kernel::Memory)},
                   Kernel{matrix, origin, pitch, row_bits, Divisor(static_cast<std::uint64_t>(across)),
                          rows_per_block, tasks});
}

template <bool ToWhole, class Unit>
void choose_kernel(const Matrix<Unit>& matrix, Execution& execution) {
  const std::int64_t that_fit = StagedMemory<Unit>::kCols / max_of<std::int64_t>(matrix.cols, 1);
  const std::int64_t to_spare = matrix.rows / (kLines * execution.device().multiprocessors * 2);
  const auto rows_per_line = static_cast<unsigned>(min_of(that_fit, to_spare));
  if (rows_per_line < 2) return launch<Unit, ToWhole, false>(matrix, 0, execution);
  launch<Unit, ToWhole, true>(matrix, static_cast<unsigned>(std::bit_width(rows_per_line)) - 1, execution);
}

}  // namespace

void staged(const Layout& layout, const Pointers& pointers, Execution& execution) {
  with_matrix(layout, pointers, simt::kVectorBytes, kMostInline, execution, [&](const auto& matrix) {
    matrix.to_whole ? choose_kernel<true>(matrix, execution) : choose_kernel<false>(matrix, execution);
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::parts
