// Runs of elements that move in one aligned access.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/simt/simt.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {

inline constexpr unsigned kVectorBytes = 16;

template <class T>
inline constexpr unsigned kPerVector = kVectorBytes / sizeof(T);

template <class T, unsigned Count = kPerVector<T>>
struct alignas(sizeof(T) * Count < kVectorBytes ? sizeof(T) * Count : kVectorBytes) Vector {
  T at[Count];
};

// Copying through whole words keeps nvcc from splitting a vector of narrow elements into narrow accesses,
// and may_alias lets the host compiler allow it.
template <unsigned Bytes>
struct [[gnu::may_alias]] alignas(Bytes < kVectorBytes ? Bytes : kVectorBytes) Words {
  using Word = std::conditional_t<Bytes == 1, std::uint8_t,
                                  std::conditional_t<Bytes == 2, std::uint16_t, std::uint32_t>>;
  Word at[Bytes / sizeof(Word)];
};

/// `address` must be aligned as the vector is.
template <class T, unsigned Count = kPerVector<T>>
SIMT_DEVICE Vector<T, Count> load_vector(const T* address) {
  const auto words = *reinterpret_cast<const Words<sizeof(T) * Count>*>(address);
  Vector<T, Count> vector;
  memcpy(&vector, &words, sizeof(vector));
  return vector;
}

template <class T, unsigned Count>
SIMT_DEVICE void store_vector(T* address, const Vector<T, Count>& vector) {
  Words<sizeof(T) * Count> words;
  memcpy(&words, &vector, sizeof(vector));
  *reinterpret_cast<Words<sizeof(T) * Count>*>(address) = words;
}

/// Element `i` of the 16-bit or 32-bit ones in `words`. A 16-bit one comes in the upper half, above zeros.
template <class Element, unsigned Count>
SIMT_DEVICE std::uint32_t raised_element(const std::uint32_t (&words)[Count], unsigned i) {
  if constexpr (sizeof(Element) == 4) return words[i];
  return i % 2 == 0 ? words[i / 2] << 16 : words[i / 2] & 0xffff0000U;
}

SIMT_HOST_DEVICE bool is_aligned(const void* address, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

/// Elements from `address` up to the next vector boundary.
template <class T>
SIMT_HOST_DEVICE unsigned elements_to_boundary(const T* address) {
  return static_cast<unsigned>((0 - reinterpret_cast<std::uintptr_t>(address)) % kVectorBytes / sizeof(T));
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
