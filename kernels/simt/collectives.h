// Warp and block collectives, built on the primitives and so the same on both targets. Block collectives
// take any block size that is a whole number of warps.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/simt/simt.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {

SIMT_DEVICE std::uint64_t warp_max(std::uint64_t value) {
  const auto high = static_cast<std::uint32_t>(value >> 32);
  const std::uint32_t top = warp_max(high);
  return std::uint64_t{top} << 32 | warp_max(high == top ? static_cast<std::uint32_t>(value) : 0U);
}

SIMT_DEVICE std::uint64_t warp_sum(std::uint64_t value) {
  SIMT_UNROLL
  for (unsigned distance = 1; distance < kWarpSize; distance *= 2) value += shuffle_xor(value, distance);
  return value;
}

/// The maximum over each aligned run of `lanes` lanes, a power of two.
template <class T>
SIMT_DEVICE T subwarp_max(T value, unsigned lanes) {
  if (lanes == kWarpSize) return warp_max(value);
  SIMT_UNROLL
  for (unsigned distance = 1; distance < kWarpSize / 2; distance *= 2) {
    if (distance >= lanes) break;
    const T other = shuffle_xor(value, distance);
    value = other > value ? other : value;
  }
  return value;
}

template <class T>
SIMT_DEVICE T warp_inclusive_sum(T value) {
  SIMT_UNROLL
  for (unsigned distance = 1; distance < kWarpSize; distance *= 2) {
    if constexpr (std::is_same_v<T, std::uint32_t>) {
      value = add_from_below(value, distance);
    } else {
      const T below = shuffle_up(value, distance);
      if (lane_index() >= distance) value += below;
    }
  }
  return value;
}

template <class T>
struct PrefixSum {
  T before;  ///< Over the threads below this one.
  T total;
};

template <class T>
SIMT_DEVICE PrefixSum<T> warp_prefix_sum(T value) {
  const T inclusive = warp_inclusive_sum(value);
  return {inclusive - value, shuffle(inclusive, kWarpSize - 1)};
}

/// `partials` is shared memory for a value a warp. A barrier must pass before it is used again.
template <class T>
SIMT_DEVICE PrefixSum<T> block_prefix_sum(T value, T* partials) {
  const T inclusive = warp_inclusive_sum(value);
  if (lane_index() == kWarpSize - 1) partials[warp_index()] = inclusive;
  sync_block();
  const T partial = lane_index() < warp_count() ? partials[lane_index()] : T{0};
  return {warp_sum(lane_index() < warp_index() ? partial : T{0}) + inclusive - value, warp_sum(partial)};
}

/// `partials` is shared memory for a value a warp. A barrier must pass before it is used again.
template <class T>
SIMT_DEVICE T block_max(T value, T* partials) {
  value = warp_max(value);
  if (lane_index() == 0) partials[warp_index()] = value;
  sync_block();
  return warp_max(lane_index() < warp_count() ? partials[lane_index()] : T{0});
}

/// Adds `amount`, on which the warp agrees, to a counter once, and gives every lane the old value.
template <class T>
SIMT_DEVICE T warp_reserve(T* counter, unsigned amount) {
  T first = 0;
  if (lane_index() == 0) first = atomic_add(counter, amount);
  return shuffle(first, 0);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
