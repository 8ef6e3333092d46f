// `wide` where each part can have blocks of its own. Nothing is looked up, and the parts ride with the
// kernel, so a small job takes one short launch. With long pieces it is also the quickest copy.
#include "kernels/common/divisor.h"
#include "kernels/concat/parts.h"

namespace lockstep::inline LOCKSTEP_TARGET::parts {
namespace {

constexpr unsigned kThreads = 256;
/// What fits in the 4 KB that any card takes as a kernel's parameters.
constexpr unsigned kMaxParts = 250;
/// Shorter pieces would write parts of sectors, which only pays while the cache holds them all.
constexpr std::int64_t kLeastLongPieceBytes = 1024;

template <class Unit, unsigned MaxParts>
struct ByPartKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kPerThread = min_of(4U, simt::kVectorBytes / sizeof(Unit));
  static constexpr unsigned kTile = kThreads * kPerThread;

  Unit* whole;
  std::int64_t cols;
  unsigned rows;
  bool to_whole;
  Divisor<std::uint32_t> part_count;
  Part<Unit> parts[MaxParts + 1];

  SIMT_DEVICE void run() const {
    const auto [tile, index] = part_count.divide(simt::block_index());
    const Part<Unit> part = parts[index];
    const auto width = static_cast<unsigned>(parts[index + 1].first - part.first);
    const unsigned first = tile * kTile + simt::thread_index();
    if (first >= rows * width) return;
    unsigned column = first % width;
    Unit* in_whole = whole + part.first + first / width * cols + column;
    Unit values[kPerThread] = {};
    Unit* targets[kPerThread] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread && first + i * kThreads < rows * width; ++i) {
      if (i > 0) {
        column += kThreads % width;
        in_whole += kThreads / width * cols + kThreads % width + (column >= width ? cols - width : 0);
        column -= column >= width ? width : 0;
      }
      Unit* in_part = part.data + first + i * kThreads;
      values[i] = *(to_whole ? in_part : in_whole);
      targets[i] = to_whole ? in_whole : in_part;
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      if (targets[i] != nullptr) *targets[i] = values[i];
    }
  }
};

template <class Unit, unsigned MaxParts>
void launch(const Layout& layout, const Pointers& pointers, Execution& execution) {
  using Kernel = ByPartKernel<Unit, MaxParts>;
  constexpr auto kUnitBytes = static_cast<std::int64_t>(sizeof(Unit));
  const auto count = static_cast<std::uint32_t>(layout.filled_parts());
  Kernel kernel{as_units<Unit>(pointers.whole),
                layout.row_bytes() / kUnitBytes,
                static_cast<unsigned>(layout.rows()),
                pointers.to_whole,
                Divisor(count),
                {}};
  std::generate_n(kernel.parts, count + 1, part_by_part<Unit>(layout, pointers));
  execution.launch(
      {count * ceil_div(layout.rows() * layout.widest_bytes() / kUnitBytes, Kernel::kTile), kThreads},
      kernel);
}

}  // namespace

bool try_by_part(const Layout& layout, const Pointers& pointers, const PartsPolicy& policy,
                 Execution& execution) {
  const std::int64_t count = layout.filled_parts();
  const std::int64_t largest_part = layout.rows() * layout.widest_bytes();
  if (count > kMaxParts || largest_part >= std::int64_t{1} << 31) return false;
  // Every part gets as many blocks as the widest needs.
  const int unit_bytes = widest_unit(layout, pointers, simt::kVectorBytes);
  const bool is_small = count * largest_part / min_of(4 * layout.unit_bytes(), simt::kVectorBytes) <=
                        execution.device().multiprocessors * policy.max_single_units;
  // Pointers may decide only where there would be no workspace either way.
  const bool has_long_pieces = count <= kMostInline && unit_bytes == simt::kVectorBytes &&
                               layout.row_bytes() >= count * kLeastLongPieceBytes &&
                               count * layout.widest_bytes() <= 2 * layout.row_bytes();
  if (!is_small && !has_long_pieces) return false;
  if (execution.is_rehearsal()) return true;
  with_unit(unit_bytes, [&]<class Unit>(Unit) {
    // Parameters that go unused still cost time.
    if (count <= kMostInline) return launch<Unit, kMostInline>(layout, pointers, execution);
    if (count <= kMaxParts / 2) return launch<Unit, kMaxParts / 2>(layout, pointers, execution);
    launch<Unit, kMaxParts>(layout, pointers, execution);
  });
  return true;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::parts
