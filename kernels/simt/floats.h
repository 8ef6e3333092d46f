// Arithmetic on the bits of floats, for both targets. Only kernels that need a format's own instructions use
// it.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/simt/base.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {

enum class FloatFormat { Float32, BFloat16, Float16 };

SIMT_DEVICE std::uint32_t bits_of(float value) {
  std::uint32_t bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  return bits;
}

/// A 16-bit value lies in the upper half of `bits`, above zeros.
template <FloatFormat Format = FloatFormat::Float32>
SIMT_DEVICE float float_of(std::uint32_t bits) {
  float value = 0;
  if constexpr (Format == FloatFormat::Float16) {
#ifdef __CUDA_ARCH__
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<std::uint16_t>(bits >> 16)));
#else
    const std::uint32_t magnitude = (bits & 0x7fff0000U) >> 3;
    value = magnitude >= 0x0f800000U ? float_of(magnitude | 0x7f800000U) : float_of(magnitude) * 0x1p112F;
    if (bits >> 31 != 0) value = -value;
#endif
  } else {
    memcpy(&value, &bits, sizeof(value));
  }
  return value;
}

/// The larger or the smaller value, where a NaN is above all numbers and either zero stands for both. For a
/// 16-bit format, that of each half of the words.
template <FloatFormat Format, bool Larger>
SIMT_DEVICE std::uint32_t extreme(std::uint32_t a, std::uint32_t b) {
#if __CUDA_ARCH__ >= 800
  if constexpr (Larger) {
    if constexpr (Format == FloatFormat::Float32) asm("max.NaN.f32 %0, %0, %1;" : "+r"(a) : "r"(b));
    if constexpr (Format == FloatFormat::BFloat16) asm("max.NaN.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    if constexpr (Format == FloatFormat::Float16) asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  } else {
    if constexpr (Format == FloatFormat::Float32) asm("min.f32 %0, %0, %1;" : "+r"(a) : "r"(b));
    if constexpr (Format == FloatFormat::BFloat16) asm("min.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    if constexpr (Format == FloatFormat::Float16) asm("min.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  }
  return a;
#else
  const auto pick = [](std::uint32_t x, std::uint32_t y) {
    const float first = float_of<Format>(x);
    return (first != first || first > float_of<Format>(y)) == Larger ? x : y;
  };
  if constexpr (Format == FloatFormat::Float32) return pick(a, b);
  return pick(a & 0xffff0000U, b & 0xffff0000U) | pick(a << 16, b << 16) >> 16;
#endif
}

/// `value` kept between 0 and 1. A NaN becomes 0. It costs nothing after a multiplication or an addition.
SIMT_DEVICE float saturate(float value) {
#ifdef __CUDA_ARCH__
  return __saturatef(value);
#else
  return value > 0 ? std::fmin(value, 1.0F) : 0.0F;
#endif
}

/// Within a unit in the last place, for a value between 2^-126 and 2^126.
SIMT_DEVICE float rough_inverse(float value) {
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0,%0;" : "+f"(value));
  return value;
#else
  return 1 / value;
#endif
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
