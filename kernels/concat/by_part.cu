// `wide` where each part can have blocks of its own. Nothing is looked up, and the parts ride with the
// kernel, so a small job takes one short launch. Unless pieces are short, it is also the quickest copy.
#include <functional>

#include "kernels/common/divisor.h"
#include "kernels/concat/parts.h"

namespace lockstep::inline LOCKSTEP_TARGET::parts {
namespace {

constexpr unsigned kThreads = 256;
/// What fits in the 4 KB that any card takes as a kernel's parameters.
constexpr unsigned kMaxParts = 250;
/// With more launches, uploading the parts is quicker.
constexpr std::int64_t kMaxLaunches = 6;
/// Shorter pieces write parts of sectors, which only pays while they are few.
constexpr std::int64_t kLeastLongPieceBytes = 64;

template <class Unit, bool ToWhole, unsigned MaxParts>
struct ByPartKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kPerThread =
      sizeof(Unit) == simt::kVectorBytes ? 1 : min_of(8U, 32 / sizeof(Unit));
  static constexpr unsigned kTile = kThreads * kPerThread;

  Unit* whole;
  std::int64_t cols;
  unsigned rows;
  Divisor<std::uint32_t> part_count;
  Part<Unit> parts[MaxParts + 1];

  SIMT_DEVICE void run() const {
    const auto [tile, index] = part_count.divide(simt::block_index());
    const Part<Unit> part = parts[index];
    const auto width = static_cast<unsigned>(parts[index + 1].first - part.first);
    const unsigned first = tile * kTile + simt::thread_index();
    if (first >= rows * width) return;
    const Divisor<std::uint32_t> piece(width);
    const auto address = [&](bool in_whole, unsigned unit) {
      const auto [row, column] = piece.divide(unit);
      return in_whole ? whole + part.first + (row * cols + column) : part.data + unit;
    };
    Unit values[kPerThread];
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i)
      values[i] = *address(!ToWhole, min_of(first + i * kThreads, rows * width - 1));
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      if (first + i * kThreads < rows * width) *address(ToWhole, first + i * kThreads) = values[i];
    }
  }
};

template <class Unit, bool ToWhole, unsigned MaxParts>
void launch(const Layout& layout, const Pointers& pointers, Execution& execution) {
  using Kernel = ByPartKernel<Unit, ToWhole, MaxParts>;
  constexpr auto kUnitBytes = static_cast<std::int64_t>(sizeof(Unit));
  const std::int64_t tiles = ceil_div(layout.rows() * layout.widest_bytes() / kUnitBytes, Kernel::kTile);
  Kernel kernel{as_units<Unit>(pointers.whole),
                layout.row_bytes() / kUnitBytes,
                static_cast<unsigned>(layout.rows()),
                {},
                {}};
  auto next = part_by_part<Unit>(layout, pointers);
  kernel.parts[0] = next();
  for (std::int64_t done = 0; done < layout.filled_parts(); done += MaxParts) {
    const auto count =
        static_cast<std::uint32_t>(min_of<std::int64_t>(layout.filled_parts() - done, MaxParts));
    kernel.part_count = Divisor(count);
    std::generate_n(kernel.parts + 1, count, std::ref(next));
    if (done > 0) execution.overlap_next();
    execution.launch({count * tiles, kThreads}, kernel);
    kernel.parts[0] = kernel.parts[count];
  }
}

/// Parameters that go unused still cost time.
template <class Unit, bool ToWhole>
void choose_kernel(const Layout& layout, const Pointers& pointers, Execution& execution) {
  const std::int64_t count = layout.filled_parts();
  if (count <= kMostInline) return launch<Unit, ToWhole, kMostInline>(layout, pointers, execution);
  if (count <= kMaxParts / 2) return launch<Unit, ToWhole, kMaxParts / 2>(layout, pointers, execution);
  launch<Unit, ToWhole, kMaxParts>(layout, pointers, execution);
}

}  // namespace

bool try_by_part(const Layout& layout, const Pointers& pointers, const PartsPolicy& policy,
                 Execution& execution) {
  const std::int64_t count = layout.filled_parts();
  const std::int64_t largest_part = layout.rows() * layout.widest_bytes();
  if (count > kMaxLaunches * kMaxParts || largest_part >= std::int64_t{1} << 31) return false;
  const int unit_bytes = widest_unit(layout, pointers, simt::kVectorBytes);
  // Pointers may decide only where there would be no workspace either way.
  const int deciding_bytes = count <= kMostInline ? unit_bytes : layout.unit_bytes();
  const std::int64_t few = execution.device().multiprocessors * policy.max_single_units;
  // Every part gets as many blocks as the widest needs.
  const std::int64_t units = count * largest_part / deciding_bytes;
  const bool is_even = count * layout.widest_bytes() <= 3 * layout.row_bytes();
  const bool has_long_pieces = layout.row_bytes() >= count * kLeastLongPieceBytes;
  const bool suits_large_jobs = is_even && (has_long_pieces || count * layout.rows() <= few) &&
                                !is_worth_realigning(deciding_bytes, layout.row_bytes() / count);
  if (units > (has_long_pieces ? 8 : 4) * few && !suits_large_jobs) return false;
  if (execution.is_rehearsal()) return true;
  with_unit(unit_bytes, [&]<class Unit>(Unit) {
    (pointers.to_whole ? choose_kernel<Unit, true> : choose_kernel<Unit, false>)(layout, pointers, execution);
  });
  return true;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::parts
