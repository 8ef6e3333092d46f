// `teams` for bucketize, where a second launch would cost a third of the time. Values are rounded down to
// float32, which changes no comparison with a boundary, and spare blocks check the boundaries meanwhile.
#include <cmath>
#include <cstring>

#include "kernels/bucketize/boundaries.h"
#include "kernels/common/arguments.h"
#include "kernels/searchsorted/small_tables.h"
#include "kernels/searchsorted/team_search.h"
#include "kernels/simt/floats.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {
namespace {

using Teams = TeamSearch<std::uint32_t>;

template <class To, class From>
SIMT_DEVICE To from_bits(From bits) {
  static_assert(sizeof(To) == sizeof(From));
  To value;
  memcpy(&value, &bits, sizeof(value));
  return value;
}

SIMT_DEVICE float widen_float16(std::uint32_t bits) {
  const std::uint32_t magnitude = (bits & 0x7fff) << 13;
  // Scaling mends the exponent's bias, for subnormals too. Infinity and NaN need all its bits set.
  const float value = (bits & 0x7c00) == 0x7c00 ? from_bits<float>(magnitude | 0x7f800000)
                                                : from_bits<float>(magnitude) * 0x1p112F;
  return (bits & 0x8000) != 0 ? -value : value;
}

/// A float64 that compares with every float32 as the value does. Past 2^53 an integer is rounded down to a
/// multiple of 2^11, which every float32 of that size is.
template <class Bits>
SIMT_DEVICE double comparable(Bits bits, DType dtype, bool is_signed) {
  if constexpr (sizeof(Bits) == 8) {
    if (dtype == DType::Float64) return from_bits<double>(bits);
    const Bits magnitude = is_signed && bits >> 63 != 0 ? 0 - bits : bits;
    if (magnitude >> 53 != 0) bits &= ~Bits{0x7ff};
  } else if constexpr (sizeof(Bits) == 2) {
    if (dtype == DType::BFloat16) return from_bits<float>(std::uint32_t{bits} << 16);
    if (dtype == DType::Float16) return widen_float16(bits);
  }
  return is_signed ? static_cast<double>(static_cast<std::make_signed_t<Bits>>(bits))
                   : static_cast<double>(bits);
}

/// The greatest float32 that is at most `value`, or NaN.
SIMT_DEVICE float rounded_down(double value) {
  const auto nearest = static_cast<float>(value);
  const auto bits = from_bits<std::uint32_t>(nearest);
  return nearest > value ? from_bits<float>(bits >> 31 != 0 ? bits + 1 : bits - 1) : nearest;
}

/// A float32 that compares with every boundary as the value does.
template <class Bits>
SIMT_DEVICE float as_float32(Bits bits, DType dtype, bool is_signed) {
  return sizeof(Bits) == 4 && dtype == DType::Float32 ? simt::float_of(static_cast<std::uint32_t>(bits))
                                                      : rounded_down(comparable(bits, dtype, is_signed));
}

template <class Bits>
struct BucketTeamsKernel {
  static constexpr unsigned kMaxThreads = Teams::kMaxThreads;
  Teams teams;
  unsigned searching_blocks;
  bool is_signed;
  BucketizeProblem problem;
  BucketizeBuffers buffers;

  SIMT_DEVICE void run() const {
    if (simt::block_index() < searching_blocks) {
      simt::mark<"bucketize.teams_of_lanes">();
      const Bits bits = static_cast<const Bits*>(buffers.input)[teams.query()];
      const float value = as_float32(bits, problem.dtype, is_signed);
      const std::uint32_t bucket =
          teams.count(buffers.boundaries, [&](float boundary) { return !(value < boundary); });
      if (teams.stores()) buffers.buckets[teams.query()] = static_cast<std::int32_t>(bucket);
    } else if (const std::int64_t i =
                   simt::grid_thread_index() - std::int64_t{searching_blocks} * simt::block_size();
               i < problem.boundary_count) {
      check_boundary(buffers.boundaries, i, buffers.status);
    }
  }
};

template <class Bits, class Tables>
struct FewBoundariesKernel {
  static constexpr unsigned kMaxThreads = Tables::kThreads;
  Tables tables;
  BucketizeBuffers buffers;
  unsigned boundary_count;
  DType dtype;
  bool is_signed;

  SIMT_DEVICE void run() const {
    tables.search(
        static_cast<const Bits*>(buffers.input), buffers.boundaries,
        [&](Bits bits) { return as_float32(bits, dtype, is_signed); },
        [](float boundary) { return boundary; },
        [&](unsigned i, float /*value*/, unsigned bucket) {
          buffers.buckets[i] = static_cast<std::int32_t>(bucket);
        });
    if (simt::block_index() != 0) return;
    SIMT_NO_UNROLL
    for (unsigned i = simt::thread_index(); i < boundary_count; i += kMaxThreads)
      check_boundary(simt::shared_memory<float>(), i, buffers.status);
  }
};

}  // namespace

Status bucketize_by_teams(const BucketizeProblem& problem, const BucketizeBuffers& buffers,
                          Execution& execution) {
  if (problem.boundary_count > kMaxNarrowTeamTable) return unsupported("teams takes up to 2^26 boundaries");
  const auto launch_few = [&]<class Tables>(const Tables& tables) {
    with_unsigned(size_of(problem.dtype), [&]<class Bits>(Bits) {
      execution.launch(
          tables.shape(sizeof(float)),
          FewBoundariesKernel<Bits, Tables>{tables, buffers, static_cast<unsigned>(problem.boundary_count),
                                            problem.dtype, is_signed_integer(problem.dtype)});
    });
  };
  if (with_small_tables(1, problem.boundary_count, problem.count, execution.device(), launch_few)) return {};
  const Teams teams(problem.count, problem.boundary_count, execution.device());
  const std::int64_t blocks =
      teams.blocks() + ceil_div<std::int64_t>(problem.boundary_count, teams.threads());
  if (blocks > simt::kMaxGridSize) return unsupported("teams takes under 2^38 values");
  with_unsigned(size_of(problem.dtype), [&]<class Bits>(Bits) {
    execution.launch({blocks, teams.threads()},
                     BucketTeamsKernel<Bits>{teams, static_cast<unsigned>(teams.blocks()),
                                             is_signed_integer(problem.dtype), problem, buffers});
  });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
