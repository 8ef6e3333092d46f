// Turns float32 boundaries into a table of the data's own type. For a value x of that type, b <= x exactly
// when the least value of the type that is not below b is <= x, so each boundary is rounded up, once.
#pragma once

#include <cmath>
#include <cstring>

#include "kernels/bucketize/boundaries.h"
#include "kernels/common/ordered_key.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

SIMT_DEVICE std::uint32_t bits_of(float value) {
  std::uint32_t bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  return bits;
}

SIMT_DEVICE std::uint32_t round_up_to_bfloat16(float value) {
  const std::uint32_t bits = bits_of(value);
  return (bits >> 16) + (value > 0 && (bits & 0xffff) != 0 ? 1 : 0);
}

SIMT_DEVICE std::uint32_t round_up_to_float16(float value) {
  constexpr std::uint32_t kInfinity = 0x7c00;
  const std::uint32_t sign = bits_of(value) >> 16 & 0x8000;
  const float magnitude = fabsf(value);
  if (!(magnitude < 65536.0F)) return sign | (sign != 0 && value != -INFINITY ? kInfinity - 1 : kInfinity);
  // In units of the last place, with the leading bit carried into the exponent.
  const int exponent = max_of(static_cast<int>(bits_of(magnitude) >> 23) - 127, -14);
  const double units = ldexp(static_cast<double>(magnitude), 10 - exponent);
  return sign | (static_cast<std::uint32_t>((exponent + 14) << 10) +
                 static_cast<std::uint32_t>(sign != 0 ? floor(units) : ceil(units)));
}

template <class Bits>
struct RoundBoundariesKernel {
  static constexpr unsigned kMaxThreads = 256;

  const float* boundaries;
  std::int64_t count;
  DType dtype;
  /// For integers, the lowest value and the power of two above the highest. Both are exact.
  double lowest;
  double past_highest;
  Bits* table;  ///< Null for float32, whose boundaries are only checked.
  /// How many boundaries some value of the type reaches. The rest lie above every integer. Null for floats.
  std::int64_t* usable_size;
  DeviceStatus* status;

  SIMT_DEVICE void run() const {
    for (std::int64_t i = simt::grid_thread_index(); i < count; i += simt::grid_thread_count()) {
      check_boundary(boundaries, i, status);
      if (table != nullptr) table[i] = static_cast<Bits>(round_up(boundaries[i]));
    }
    if (simt::grid_thread_index() == 0 && usable_size != nullptr) {
      const auto usable = [&](std::int64_t i) { return is_usable(boundaries[i]); };
      *usable_size =
          count == 0 || usable(count - 1) ? count : partition_point(std::int64_t{0}, count, usable);
    }
  }

  [[nodiscard]] SIMT_DEVICE bool is_usable(float boundary) const {
    return ceil(static_cast<double>(boundary)) < past_highest;
  }

  [[nodiscard]] SIMT_DEVICE std::uint64_t round_up(float boundary) const {
    const auto exact = static_cast<double>(boundary);
    if (dtype == DType::Float16) return round_up_to_float16(boundary);
    if (dtype == DType::BFloat16) return round_up_to_bfloat16(boundary);
    if (dtype == DType::Float64) {
      std::uint64_t bits = 0;
      memcpy(&bits, &exact, sizeof(bits));
      return bits;
    }
    if (!is_usable(boundary)) {
      simt::mark<"bucketize.boundary_above_every_integer">();
      return 0;
    }
    const double whole = max_of(ceil(exact), lowest);
    return whole < 0 ? 0 - static_cast<std::uint64_t>(-whole) : static_cast<std::uint64_t>(whole);
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
