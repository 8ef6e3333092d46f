// `scatter` for many slices of a few bytes, where each store would fill only part of a sector. It is made for
// indices that ascend within each input, as those from a partition do. A block takes a window of the output,
// gathers that window's slices from every input in shared memory, and writes them side by side.
//
// Nothing rests on that order. The inputs are cut so that each slice goes to exactly one block, which writes
// it straight to its row if that lies outside the window.
#include "kernels/common/arguments.h"
#include "kernels/dynamic_stitch/stitch.h"
#include "kernels/simt/collectives.h"

namespace lockstep::inline LOCKSTEP_TARGET::stitch {
namespace {

constexpr unsigned kThreads = 256;
/// With fewer, a sector is written too few times for it to matter.
constexpr unsigned kMinInputs = 4;
constexpr unsigned kMaxInputs = simt::kWarpSize;
constexpr unsigned kMinRows = simt::kVectorBytes;
constexpr unsigned kMaxRows = 4096;
/// Inputs are cut at multiples of this, which spares the search its last steps.
constexpr std::int64_t kGrain = 8;

struct Windows {
  std::int64_t count;
  unsigned rows;
  /// [count + 1, inputs]: where each window's slices begin in each input, and then where the inputs end.
  std::int64_t* cuts;
};

struct CutKernel {
  static constexpr unsigned kMaxThreads = 64;
  Stitch stitch;
  Windows windows;

  SIMT_DEVICE void run() const {
    const std::int64_t place = simt::grid_thread_index();
    const std::int64_t window = place / stitch.inputs.count;
    if (window > windows.count) return;
    const Input* input = stitch.inputs.items() + place % stitch.inputs.count;
    const std::int64_t size = input[1].first - input->first;
    std::int64_t found = window == 0 ? 0 : size;
    if (window > 0 && window < windows.count)
      input->indices.with_array([&](const auto* indices) { found = cut(indices, size, window); });
    windows.cuts[place] = found;
  }

  /// It never falls as `window` rises, whatever the indices.
  template <class Index>
  [[nodiscard]] SIMT_DEVICE std::int64_t cut(const Index* indices, std::int64_t size,
                                             std::int64_t window) const {
    // Indices in no order could leave one block with most of an input, so a cut keeps near an even one.
    const std::int64_t leeway = size / 256 + windows.rows;
    const auto even = static_cast<std::int64_t>(static_cast<double>(size) * static_cast<double>(window) /
                                                static_cast<double>(windows.count));
    const std::int64_t low = max_of<std::int64_t>(even - leeway, 0);
    const std::int64_t high = min_of(even + leeway, size - 1);
    return kGrain * partition_point_by_quarters(std::int64_t{0}, size / kGrain, [&](std::int64_t grain) {
             const std::int64_t middle = grain * kGrain + kGrain / 2;
             // Without a branch, so that a step's loads overlap.
             const bool is_earlier = indices[clamp_to(middle, low, high)] < window * windows.rows;
             return (middle < low) | ((middle <= high) & is_earlier);
           });
  }
};

template <class Unit>
struct WindowKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = 4;
  static constexpr unsigned kPerLane = 9;
  static constexpr unsigned kChunk = kPerLane * simt::kWarpSize;

  Stitch stitch;
  Windows windows;

  [[nodiscard]] std::size_t shared_bytes() const { return windows.rows * (sizeof(Unit) + 1); }
  SIMT_DEVICE static std::uint8_t* are_filled() { return simt::shared_memory<std::uint8_t>(); }
  [[nodiscard]] SIMT_DEVICE Unit* staged() const { return simt::shared_memory<Unit>(windows.rows); }
  [[nodiscard]] SIMT_DEVICE Unit* output() const { return reinterpret_cast<Unit*>(stitch.output); }

  SIMT_DEVICE void run() const {
    // Each lane of each warp looks after one input.
    const unsigned inputs = stitch.inputs.count;
    const std::int64_t* cut = windows.cuts + std::int64_t{simt::block_index()} * inputs;
    const bool has_input = simt::lane_index() < inputs;
    const std::int64_t begin = has_input ? cut[simt::lane_index()] : 0;
    const std::int64_t end = has_input ? cut[inputs + simt::lane_index()] : 0;
    for (unsigned i = simt::thread_index() * kMinRows; i < windows.rows; i += kThreads * kMinRows)
      simt::store_vector(are_filled() + i, simt::Vector<std::uint8_t>{});
    simt::sync_block();

    const std::int64_t top = std::int64_t{simt::block_index()} * windows.rows;
    const auto rows = static_cast<unsigned>(min_of<std::int64_t>(stitch.rows - top, windows.rows));
    const auto chunks = simt::warp_prefix_sum(static_cast<unsigned>(ceil_div(end - begin, kChunk)));
    for (unsigned chunk = simt::warp_index(); chunk < chunks.total; chunk += kThreads / simt::kWarpSize) {
      const unsigned owner = simt::popcount(simt::ballot(chunks.before <= chunk)) - 1;
      const std::int64_t first = begin + std::int64_t{chunk - chunks.before} * kChunk;
      const auto count = static_cast<unsigned>(min_of<std::int64_t>(end - first, kChunk));
      gather(stitch.inputs.items()[owner], simt::shuffle(first, owner), simt::shuffle(count, owner), top,
             rows);
    }
    simt::sync_block();
    for (unsigned row = simt::thread_index(); row < rows; row += kThreads) {
      if (are_filled()[row] != 0) simt::store_contended(output() + top + row, staged()[row]);
    }
  }

  SIMT_DEVICE void gather(Input input, std::int64_t first, unsigned count, std::int64_t top,
                          unsigned rows) const {
    const std::int64_t own = first + simt::lane_index();
    const auto has = [&](unsigned i) { return i * simt::kWarpSize + simt::lane_index() < count; };
    Unit values[kPerLane] = {};
    std::int64_t targets[kPerLane] = {};
    input.indices.with_array([&](const auto* indices) {
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerLane; ++i) {
        if (has(i)) values[i] = (reinterpret_cast<const Unit*>(input.data) + own)[i * simt::kWarpSize];
        if (has(i)) targets[i] = (indices + own)[i * simt::kWarpSize];
      }
    });
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerLane; ++i) {
      if (!has(i)) break;
      if (const auto row = static_cast<std::uint64_t>(targets[i]) - static_cast<std::uint64_t>(top);
          row < rows) {
        simt::store_contended(staged() + row, values[i]);
        simt::store_contended(are_filled() + row, std::uint8_t{1});
      } else if (stitch.check_row(targets[i])) {
        simt::mark<"dynamic_stitch.outside_the_window">();
        simt::store_contended(output() + targets[i], values[i]);
      }
    }
  }
};

}  // namespace

bool try_windows(const Stitch& stitch, std::int64_t min_rows, Execution& execution) {
  const std::int64_t inputs = stitch.inputs.count;
  if (stitch.slice_bytes != stitch.widest_unit || stitch.slice_bytes == simt::kVectorBytes ||
      stitch.rows < max_of<std::int64_t>(min_rows, 1) || !is_within(inputs, kMinInputs, kMaxInputs))
    return false;
  const unsigned rows =
      power_of_two_within(stitch.rows / (8 * execution.device().multiprocessors), kMinRows, kMaxRows);
  const auto count = ceil_div<std::int64_t>(stitch.rows, rows);
  if (count > simt::kMaxGridSize) return false;
  const std::int64_t cuts = (count + 1) * inputs;
  const Windows windows{count, rows, execution.scratch<std::int64_t>(cuts)};
  execution.launch({ceil_div(cuts, CutKernel::kMaxThreads), CutKernel::kMaxThreads},
                   CutKernel{stitch, windows});
  with_unsigned(stitch.widest_unit, [&]<class Bits>(Bits) {
    const WindowKernel<simt::Words<sizeof(Bits)>> kernel{stitch, windows};
    execution.launch({count, kThreads, kernel.shared_bytes()}, kernel);
  });
  return true;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::stitch
