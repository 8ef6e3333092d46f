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

template <class Unit, bool ToWhole, unsigned PerThread, unsigned MaxParts>
struct ByPartKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kTile = kThreads * PerThread;

  Unit* whole;
  unsigned cols;
  unsigned rows;
  Divisor<std::uint32_t> part_count;
  Divisor<std::uint32_t> tiles;
  Part<Unit> parts[MaxParts + 1];

  SIMT_DEVICE void run() const {
    const auto [tile, index] = part_count.divide(simt::block_index());
    const Part<Unit> part = parts[index];
    const auto width = static_cast<unsigned>(parts[index + 1].first - part.first);
    // A narrower part has shorter tiles, so that all parts pass through the rows together, and a sector that
    // two of them share is still in the cache for the second.
    const unsigned length = (tiles.divide(rows * width - 1).quotient | (simt::kWarpSize - 1)) + 1;
    const unsigned first = tile * length + simt::thread_index();
    const auto reach = static_cast<int>(min_of((tile + 1) * length, rows * width) - first);
    if (reach <= 0) return;

    const auto in_part = [&](unsigned step) { return part.data + first + step; };
    // In the whole, a unit lies further on by the other parts' columns in the rows before it.
    const auto in_whole = [&](unsigned step) {
      auto* start = reinterpret_cast<std::byte*>(whole + part.first + first);
      const std::size_t row = Divisor(width).divide(first + step).quotient;
      return reinterpret_cast<Unit*>(start + row * ((cols - width) * unsigned{sizeof(Unit)})) + step;
    };
    Unit values[PerThread] = {};
    Unit* targets[PerThread];
    SIMT_UNROLL
    for (unsigned i = 0; i < PerThread; ++i) {
      const Unit* source = ToWhole ? in_part(i * kThreads) : in_whole(i * kThreads);
      if (static_cast<int>(i * kThreads) < reach) values[i] = *source;
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < PerThread; ++i)
      targets[i] = ToWhole ? in_whole(i * kThreads) : in_part(i * kThreads);
    SIMT_UNROLL
    for (unsigned i = 0; i < PerThread; ++i) {
      if (static_cast<int>(i * kThreads) < reach) *targets[i] = values[i];
    }
  }
};

template <class Unit, bool ToWhole, unsigned PerThread, unsigned MaxParts>
void launch(const Layout& layout, const Pointers& pointers, Execution& execution) {
  using Kernel = ByPartKernel<Unit, ToWhole, PerThread, MaxParts>;
  constexpr auto kUnitBytes = static_cast<std::int64_t>(sizeof(Unit));
  const std::int64_t tiles = ceil_div(layout.rows() * layout.widest_bytes() / kUnitBytes, Kernel::kTile);
  Kernel kernel{as_units<Unit>(pointers.whole),
                static_cast<unsigned>(layout.row_bytes() / kUnitBytes),
                static_cast<unsigned>(layout.rows()),
                {},
                Divisor(static_cast<std::uint32_t>(tiles)),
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
template <class Unit, bool ToWhole, unsigned PerThread>
void choose_room(const Layout& layout, const Pointers& pointers, Execution& execution) {
  const std::int64_t count = layout.filled_parts();
  if (count <= kMostInline) return launch<Unit, ToWhole, PerThread, kMostInline>(layout, pointers, execution);
  if (count <= kMaxParts / 2)
    return launch<Unit, ToWhole, PerThread, kMaxParts / 2>(layout, pointers, execution);
  launch<Unit, ToWhole, PerThread, kMaxParts>(layout, pointers, execution);
}

/// The most units that a thread takes, to fill `Vectors` vectors.
template <class Unit, unsigned Vectors>
constexpr unsigned kUnitsFor = min_of(8U, (Vectors * simt::kPerVector<Unit>));

/// A thread takes one unit while the device has threads to spare, and otherwise a vector's worth. Among many
/// uneven parts, it takes two of the widest, or those of the others would keep too little in flight.
template <class Unit, bool ToWhole>
void choose_kernel(const Layout& layout, const Pointers& pointers, std::int64_t few, Execution& execution) {
  const std::int64_t padded_bytes = layout.filled_parts() * layout.widest_bytes();
  const std::int64_t units = layout.rows() * padded_bytes / std::int64_t{sizeof(Unit)};
  if (8 * units <= few) return choose_room<Unit, ToWhole, 1>(layout, pointers, execution);
  if (units > 2 * few && 3 * padded_bytes > 4 * layout.row_bytes())
    return choose_room<Unit, ToWhole, kUnitsFor<Unit, 2>>(layout, pointers, execution);
  choose_room<Unit, ToWhole, kUnitsFor<Unit, 1>>(layout, pointers, execution);
}

}  // namespace

bool try_by_part(const Layout& layout, const Pointers& pointers, const PartsPolicy& policy,
                 Execution& execution) {
  const std::int64_t count = layout.filled_parts();
  const std::int64_t largest_part = layout.rows() * layout.widest_bytes();
  if (count > kMaxLaunches * kMaxParts || max_of(largest_part, layout.row_bytes()) >= std::int64_t{1} << 31)
    return false;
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
    (pointers.to_whole ? choose_kernel<Unit, true> : choose_kernel<Unit, false>)(layout, pointers, few,
                                                                                 execution);
  });
  return true;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::parts
