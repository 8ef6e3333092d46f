// `look_back`: one pass. A block packs a large tile of the mask into bits, learns from the tiles before it
// where its coordinates start, and writes them. Tiles are numbered by a ticket, so a block only ever waits
// for blocks that are already running.
#include "kernels/simt/collectives.h"
#include "kernels/where/mask_bits.h"

namespace lockstep::inline LOCKSTEP_TARGET::masks {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kWarps = kThreads / simt::kWarpSize;
constexpr unsigned kMaxSteps = 16;
/// A warp's step is a word a lane.
constexpr unsigned kStepElements = simt::kWarpSize * 32;

constexpr unsigned kSparseSpan = 4;

// A tile's state is 0 until it holds a count with one of these.
constexpr std::uint64_t kOwnCount = std::uint64_t{1} << 62;
constexpr std::uint64_t kRunningCount = std::uint64_t{1} << 63;

struct TileMemory {
  std::uint64_t tile;
  std::uint64_t before;
  unsigned warp_counts[kWarps];
  alignas(simt::kVectorBytes) std::uint32_t words[kWarps][kMaxSteps * simt::kWarpSize];
  std::uint16_t offsets[kWarps][kStepElements];
};

template <class Word, class Position>
struct LookBackKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = sizeof(Word) == 8 || sizeof(Position) == 8 ? 4 : 6;

  Mask mask;
  std::int64_t lead;
  unsigned steps;
  std::uint64_t* tickets;
  std::uint64_t* states;
  Axes<Position> axes;
  std::int64_t* coordinates;
  std::int64_t capacity;
  std::int64_t* count;

  SIMT_DEVICE void run() const {
    TileMemory& memory = *simt::shared_memory<TileMemory>();
    if (simt::thread_index() == 0) memory.tile = simt::atomic_add(tickets, 1);
    simt::sync_block();
    const auto tile = static_cast<std::int64_t>(memory.tile);
    const std::int64_t first = (tile * kWarps + simt::warp_index()) * steps * kStepElements - lead;

    std::uint32_t* words = memory.words[simt::warp_index()];
    read_bits<Word>(mask, first, steps * simt::kWarpSize, words);
    simt::sync_warp();
    unsigned own = 0;
    for (unsigned step = 0; step < steps; ++step)
      own += simt::popcount(words[step * simt::kWarpSize + simt::lane_index()]);
    own = simt::warp_sum(own);
    if (simt::lane_index() == 0) memory.warp_counts[simt::warp_index()] = own;
    simt::sync_block();

    if (simt::warp_index() == 0) {
      const std::uint64_t before = look_back(
          tile, simt::warp_sum(simt::lane_index() < kWarps ? memory.warp_counts[simt::lane_index()] : 0U));
      if (simt::lane_index() == 0) memory.before = before;
    }
    simt::sync_block();

    auto row = static_cast<std::int64_t>(memory.before);
    for (unsigned warp = 0; warp < simt::warp_index(); ++warp) row += memory.warp_counts[warp];
    if (own == 0 || axes.rank == 0) return;
    // Where few elements are true, a step is mostly overhead, and the offsets of several fit in the room of
    // one.
    if (own <= kStepElements && steps >= kSparseSpan) {
      simt::mark<"where.sparse_steps">();
      write_coordinates<kSparseSpan>(words, first, row, memory.offsets[simt::warp_index()]);
    } else {
      write_coordinates<1>(words, first, row, memory.offsets[simt::warp_index()]);
    }
  }

  /// The number of true elements in all earlier tiles.
  [[nodiscard]] SIMT_DEVICE std::uint64_t look_back(std::int64_t tile, std::uint64_t own) const {
    if (simt::lane_index() == 0) simt::publish(&states[tile], own | kOwnCount);
    std::uint64_t before = 0;
    unsigned finished = 0;
    for (std::int64_t other = tile - 1 - simt::lane_index(); finished == 0; other -= simt::kWarpSize) {
      std::uint64_t state = other < 0 ? kRunningCount : 0;
      while (state == 0) state = simt::poll(&states[other]);
      finished = simt::ballot((state & kRunningCount) != 0);
      const bool counts = (finished & simt::lanes_below()) == 0;
      before += simt::warp_sum(counts ? state & (kOwnCount - 1) : 0);
      if (tile > 0 && finished % 2 == 0) simt::mark<"where.look_past_a_neighbour">();
    }
    if (simt::lane_index() == 0) {
      simt::publish(&states[tile], (before + own) | kRunningCount);
      if (tile + 1 == simt::grid_size()) *count = static_cast<std::int64_t>(before + own);
    }
    return before;
  }

  /// A lane keeps to one axis, so consecutive lanes write consecutive coordinates. It takes `Span` steps at
  /// once.
  template <unsigned Span>
  SIMT_DEVICE void write_coordinates(const std::uint32_t* words, std::int64_t first, std::int64_t row,
                                     std::uint16_t* offsets) const {
    const unsigned rows_at_once = simt::kWarpSize / axes.rank;
    const unsigned own_row = simt::lane_index() / axes.rank;
    const unsigned own_axis = simt::lane_index() % axes.rank;
    const Axis<Position> axis = axes.at[own_axis];
    // One division gives both coordinates of a matrix, and one store writes them.
    const bool is_matrix = axes.rank == 2 && simt::is_aligned(coordinates, simt::kVectorBytes);

    for (unsigned step = 0; step < steps && row < capacity; step += Span, first += Span * kStepElements) {
      const auto own =
          simt::load_vector<std::uint32_t, Span>(words + step * simt::kWarpSize + simt::lane_index() * Span);
      unsigned trues = 0;
      SIMT_UNROLL
      for (const std::uint32_t bits : own.at) trues += simt::popcount(bits);
      const auto sum = simt::warp_prefix_sum(trues);
      unsigned slot = sum.before;
      SIMT_UNROLL
      for (unsigned word = 0; word < Span; ++word) {
        const unsigned lowest = (simt::lane_index() * Span + word) * 32;
        SIMT_NO_UNROLL
        for (std::uint32_t bits = own.at[word]; bits != 0; bits &= bits - 1)
          offsets[slot++] = static_cast<std::uint16_t>(lowest + simt::lowest_bit(bits));
      }
      simt::sync_warp();

      const auto rows = static_cast<unsigned>(min_of<std::int64_t>(sum.total, capacity - row));
      std::int64_t* target = coordinates + row * axes.rank;
      if (is_matrix) {
        for (unsigned i = simt::lane_index(); i < rows; i += simt::kWarpSize) {
          const auto [major, minor] = axes.at[1].extent.divide(static_cast<Position>(first) + offsets[i]);
          simt::store_vector(target + 2 * i, simt::Vector<std::int64_t>{{static_cast<std::int64_t>(major),
                                                                         static_cast<std::int64_t>(minor)}});
        }
      } else {
        for (unsigned i = own_row; i < rows && own_row < rows_at_once; i += rows_at_once) {
          const Position flat = static_cast<Position>(first) + offsets[i];
          target[i * axes.rank + own_axis] =
              static_cast<std::int64_t>(axes.rank == 1 ? flat : axis.coordinate(flat));
        }
      }
      row += sum.total;
      simt::sync_warp();
    }
  }
};

}  // namespace

void look_back(const Mask& mask, const Output& output, bool wide_positions, Execution& execution) {
  // Large tiles hide the look-back, so they grow for as long as each multiprocessor gets a few.
  constexpr std::int64_t kSmallestTile = std::int64_t{kWarps} * kStepElements;
  const std::int64_t wave = execution.device().multiprocessors * 3;
  const std::int64_t steps = power_of_two_within(ceil_div(mask.size, kSmallestTile * wave), 1, kMaxSteps);
  const std::int64_t tile = kSmallestTile * steps;
  auto* zeroed = execution.zeroed_scratch<std::uint64_t>(1 + ceil_div(mask.size + simt::kVectorBytes, tile));
  const std::int64_t lead = lead_of(mask);

  with_unsigned(mask.word_bytes, [&]<class Word>(Word) {
    with_position_type(wide_positions, [&]<class Position>(Position) {
      execution.launch({ceil_div(mask.size + lead, tile), kThreads, sizeof(TileMemory)},
                       LookBackKernel<Word, Position>{mask, lead, static_cast<unsigned>(steps), zeroed,
                                                      advanced(zeroed, 1), Axes<Position>::of(output.shape),
                                                      output.coordinates, output.capacity, output.count});
    });
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::masks
