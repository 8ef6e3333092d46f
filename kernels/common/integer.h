// Integer arithmetic for host and device code.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "kernels/simt/base.h"

namespace lockstep::inline LOCKSTEP_TARGET {

// These take values, unlike their twins in std: device code cannot bind a reference to a host constant.
template <class T>
SIMT_HOST_DEVICE constexpr T min_of(T a, std::type_identity_t<T> b) {
  return b < a ? b : a;
}

template <class T>
SIMT_HOST_DEVICE constexpr T max_of(T a, std::type_identity_t<T> b) {
  return a < b ? b : a;
}

template <class T>
SIMT_HOST_DEVICE constexpr T clamp_to(T value, std::type_identity_t<T> low, std::type_identity_t<T> high) {
  return min_of(max_of(value, low), high);
}

template <class T>
SIMT_HOST_DEVICE constexpr T ceil_div(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
SIMT_HOST_DEVICE constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return ceil_div(value, multiple) * multiple;
}

template <class T>
inline constexpr T kAllOnes = static_cast<T>(~T{0});

/// The least power of two that is at least `value`, kept between two other powers of two.
constexpr unsigned power_of_two_within(std::int64_t value, unsigned low, unsigned high) {
  return std::bit_ceil(static_cast<unsigned>(clamp_to<std::int64_t>(value, low, high)));
}

/// Calls `function` with a zero of the type that holds positions: 32 bits unless `wide`.
template <class Function>
auto with_position_type(bool wide, Function function) {
  return wide ? function(std::uint64_t{}) : function(std::uint32_t{});
}

/// The first position in [low, high) at which `is_before` fails, if it holds for a prefix of them.
template <class Index, class IsBefore>
SIMT_HOST_DEVICE Index partition_point(Index low, std::type_identity_t<Index> high, IsBefore is_before) {
  while (low < high) {
    const Index probe = low + (high - low) / 2;
    if (is_before(probe)) {
      low = probe + 1;
    } else {
      high = probe;
    }
  }
  return low;
}

/// The same in half as many steps, of three probes each, for searches that wait for memory. In both, a test
/// that holds for more positions never gives a lower result, even if those are no prefix.
template <class Index, class IsBefore>
SIMT_HOST_DEVICE Index partition_point_by_quarters(Index low, std::type_identity_t<Index> high,
                                                   IsBefore is_before) {
  for (Index quarter = 0; (quarter = (high - low) / 4) > 0;) {
    const Index passed = Index{is_before(low + quarter)} + Index{is_before(low + 2 * quarter)} +
                         Index{is_before(low + 3 * quarter)};
    if (passed < 3) high = low + (passed + 1) * quarter;
    if (passed > 0) low += passed * quarter + 1;
  }
  return partition_point(low, high, is_before);
}

/// Calls `function` with a zero of the unsigned type of `bytes` bytes: 1, 2, 4 or 8.
template <class Function>
auto with_unsigned(int bytes, Function function) {
  switch (bytes) {
    case 1:
      return function(std::uint8_t{});
    case 2:
      return function(std::uint16_t{});
    case 4:
      return function(std::uint32_t{});
    default:
      return function(std::uint64_t{});
  }
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
