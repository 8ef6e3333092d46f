// Reads a stretch of a mask into shared memory, a bit an element.
#pragma once

#include "kernels/simt/vector.h"
#include "kernels/where/mask.h"

namespace lockstep::inline LOCKSTEP_TARGET::masks {

/// Narrow elements are read as aligned vectors, so their stretches start this far before the mask does.
inline std::int64_t lead_of(const Mask& mask) {
  const auto offset =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(mask.data) % simt::kVectorBytes);
  return mask.word_bytes <= 2 ? offset / mask.word_bytes : 0;
}

template <class Word>
SIMT_DEVICE unsigned bits_of_vector(const Mask& mask, const simt::Vector<std::uint32_t>& vector) {
  unsigned bits = 0;
  SIMT_UNROLL
  for (unsigned i = 0; i < 4; ++i) {
    const std::uint32_t packed = vector.at[i];
    if constexpr (sizeof(Word) == 1) {
      // The addition carries any set bit of a byte into its top bit, and the product gathers the four tops.
      const std::uint32_t tops = (((packed & 0x7f7f7f7fU) + 0x7f7f7f7fU) | packed) & 0x80808080U;
      bits |= (tops * 0x00204081U >> 28) << 4 * i;
    } else {
      bits |= ((mask.is_true(static_cast<Word>(packed)) ? 1U : 0U) |
               (mask.is_true(static_cast<Word>(packed >> 16)) ? 2U : 0U))
              << 2 * i;
    }
  }
  return bits;
}

template <class Word>
SIMT_DEVICE void read_bits_by_vector(const Mask& mask, std::int64_t first, unsigned count,
                                     std::uint32_t* words) {
  using Piece = std::conditional_t<sizeof(Word) == 1, std::uint16_t, std::uint8_t>;
  constexpr unsigned kLoads = 4;
  simt::mark<"where.vector_loads">();
  const auto* source = reinterpret_cast<const std::uint32_t*>(static_cast<const Word*>(mask.data) + first);
  const unsigned vectors = count * 32 / simt::kPerVector<Word>;
  for (unsigned own = simt::lane_index(); own < vectors; own += kLoads * simt::kWarpSize) {
    simt::Vector<std::uint32_t> loaded[kLoads] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < kLoads; ++i) {
      const unsigned vector = own + i * simt::kWarpSize;
      if (vector < vectors) loaded[i] = simt::load_vector(source + 4 * vector);
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kLoads; ++i) {
      const unsigned vector = own + i * simt::kWarpSize;
      if (vector < vectors)
        reinterpret_cast<Piece*>(words)[vector] = static_cast<Piece>(bits_of_vector<Word>(mask, loaded[i]));
    }
  }
}

/// A warp fills `count` words, a multiple of 32, from the element `first` on. Elements outside are false.
template <class Word>
SIMT_DEVICE void read_bits(const Mask& mask, std::int64_t first, unsigned count, std::uint32_t* words) {
  const bool inside = first >= 0 && first + std::int64_t{count} * 32 <= mask.size;
  if constexpr (sizeof(Word) <= 2) {
    if (inside) return read_bits_by_vector<Word>(mask, first, count, words);
  }

  constexpr unsigned kLoads = 8;
  for (unsigned word = 0; word < count; word += kLoads) {
    const std::int64_t start = first + word * 32;
    if (start >= mask.size) {
      if (simt::lane_index() < kLoads) words[word + simt::lane_index()] = 0;
      continue;
    }
    Word loaded[kLoads] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < kLoads; ++i) {
      const std::int64_t position = start + i * 32 + simt::lane_index();
      if (inside || (position >= 0 && position < mask.size)) loaded[i] = mask.load<Word>(position);
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kLoads; ++i) {
      const unsigned bits = simt::ballot(mask.is_true(loaded[i]));
      if (simt::lane_index() == 0) words[word + i] = bits;
    }
  }
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::masks
