// A warp's copy between any two addresses, in aligned vectors on both sides.
#pragma once

#include "kernels/common/integer.h"
#include "kernels/simt/vector.h"

namespace lockstep::inline LOCKSTEP_TARGET {

inline constexpr unsigned kWarpCopyVectors = 4;
inline constexpr unsigned kMaxWarpCopyBytes = kWarpCopyVectors * simt::kWarpSize * simt::kVectorBytes;

/// The vector that starts `shift` bytes into `low` and goes on in `high`.
SIMT_DEVICE simt::Vector<std::uint32_t> shifted(const simt::Vector<std::uint32_t>& low,
                                                const simt::Vector<std::uint32_t>& high, unsigned shift) {
  std::uint32_t words[] = {low.at[0],  low.at[1],  low.at[2],  low.at[3],
                           high.at[0], high.at[1], high.at[2], high.at[3]};
  SIMT_UNROLL
  for (unsigned i = 0; i < 6; ++i) words[i] = (shift & 8) != 0 ? words[i + 2] : words[i];
  SIMT_UNROLL
  for (unsigned i = 0; i < 5; ++i) words[i] = (shift & 4) != 0 ? words[i + 1] : words[i];
  simt::Vector<std::uint32_t> result;
  SIMT_UNROLL
  for (unsigned i = 0; i < 4; ++i)
    result.at[i] =
        static_cast<std::uint32_t>((std::uint64_t{words[i + 1]} << 32 | words[i]) >> shift % 4 * 8);
  return result;
}

/// Each vector of the target is cut from two of the source. Where those would reach outside the source, at a
/// head and a tail of under 32 bytes each, a lane moves a byte.
SIMT_DEVICE void warp_copy(std::byte* target, const std::byte* source, unsigned bytes) {
  constexpr unsigned kVector = simt::kVectorBytes;
  unsigned head = simt::elements_to_boundary(target);
  const auto shift = static_cast<unsigned>((reinterpret_cast<std::uintptr_t>(source) + head) % kVector);
  head = min_of(shift > head ? head + kVector : head, bytes);
  const unsigned overhang = (kVector - shift) % kVector;
  const unsigned tail = head + (bytes - head - min_of(overhang, bytes - head)) / kVector * kVector;

  const unsigned lane = simt::lane_index();
  simt::Vector<std::uint32_t> low[kWarpCopyVectors] = {};
  simt::Vector<std::uint32_t> high[kWarpCopyVectors] = {};
  SIMT_UNROLL
  for (unsigned i = 0; i < kWarpCopyVectors; ++i) {
    const unsigned offset = head + (i * simt::kWarpSize + lane) * kVector;
    if (offset >= tail) continue;
    low[i] = simt::load_vector(reinterpret_cast<const std::uint32_t*>(source + (offset - shift)));
    high[i] = simt::load_vector(reinterpret_cast<const std::uint32_t*>(source + (offset + overhang)));
  }
  const std::byte in_head = lane < head ? source[lane] : std::byte{};
  const std::byte in_tail = tail + lane < bytes ? source[tail + lane] : std::byte{};
  SIMT_UNROLL
  for (unsigned i = 0; i < kWarpCopyVectors; ++i) {
    const unsigned offset = head + (i * simt::kWarpSize + lane) * kVector;
    if (offset < tail)
      simt::store_vector(reinterpret_cast<std::uint32_t*>(target + offset), shifted(low[i], high[i], shift));
  }
  if (lane < head) target[lane] = in_head;
  if (tail + lane < bytes) target[tail + lane] = in_tail;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
