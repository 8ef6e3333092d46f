// Arithmetic on both 16-bit halves of a word at once, for both targets. Each is one instruction on sm_90.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/simt/floats.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {

SIMT_HOST_DEVICE constexpr std::uint32_t in_both_halves(std::uint32_t half) {
  return (half & 0xffffU) * 0x10001U;
}

SIMT_DEVICE std::uint32_t max_of_halves(std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  return __vmaxu2(a, b);
#else
  return std::max(a >> 16, b >> 16) << 16 | std::max(a & 0xffffU, b & 0xffffU);
#endif
}

/// How far each half lies above `base`, up to `limit`. One that lies below wraps round.
SIMT_DEVICE std::uint32_t distances_of_halves(std::uint32_t word, std::uint32_t base, std::uint32_t limit) {
#ifdef __CUDA_ARCH__
  return __viaddmin_u16x2(word, in_both_halves(0 - base), in_both_halves(limit));
#else
  return std::min(((word >> 16) - base) & 0xffffU, limit) << 16 | std::min((word - base) & 0xffffU, limit);
#endif
}

/// Each half times its weight, which is below 256, summed.
SIMT_DEVICE std::uint32_t weigh_halves(std::uint32_t word, std::uint32_t low, std::uint32_t high) {
#ifdef __CUDA_ARCH__
  return __dp2a_lo(word, high << 8 | low, 0U);
#else
  return (word & 0xffffU) * low + (word >> 16) * high;
#endif
}

/// The same for the upper byte of each half.
SIMT_DEVICE std::uint32_t weigh_upper_bytes(std::uint32_t word, std::uint32_t low, std::uint32_t high) {
#ifdef __CUDA_ARCH__
  return __dp4a(word, high << 24 | low << 8, 0U);
#else
  return weigh_halves(word >> 8 & 0x00ff00ffU, low, high);
#endif
}

/// Turns two floats into integers of the same order, none of them 0. Both zeros give one, and every NaN gives
/// the highest. It takes three instructions.
template <FloatFormat Format>
SIMT_DEVICE std::uint32_t ordered_halves(std::uint32_t word) {
#if __CUDA_ARCH__ >= 800
  // Adding +0 leaves only one zero and one NaN.
  if constexpr (Format == FloatFormat::BFloat16)
    asm("fma.rn.bf16x2 %0,%0,%1,%2;" : "+r"(word) : "r"(in_both_halves(0x3f80)), "r"(0));
  if constexpr (Format == FloatFormat::Float16) asm("add.rn.f16x2 %0,%0,%1;" : "+r"(word) : "r"(0));
  std::uint32_t signs = 0;
  asm("prmt.b32 %0,%1,0,0xbb99;" : "=r"(signs) : "r"(word));
  return word ^ (signs | in_both_halves(0x8000));
#else
  const auto ordered = [](std::uint32_t half) {
    const float value = float_of<Format>(half << 16);
    return value != value ? 0xffffU : half ^ (value < 0 ? 0xffffU : ~half & 0x8000U);
  };
  return ordered(word >> 16) << 16 | ordered(word & 0xffffU);
#endif
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
