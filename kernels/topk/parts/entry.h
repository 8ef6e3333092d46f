// A key with its position. Entries of one row never tie, so selection needs no special case for equal keys.
#pragma once

#include <cstdint>

#include "kernels/common/integer.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

template <class KeyType, class IndexType = std::uint32_t>
struct alignas(sizeof(KeyType) + sizeof(IndexType) == 8 ? 8 : 16) Entry {
  using Key = KeyType;
  using Index = IndexType;

  Key key;
  Index index;

  SIMT_HOST_DEVICE static constexpr Entry highest() { return {kAllOnes<Key>, 0}; }
  /// Below every real entry, since no row is long enough to have this index.
  SIMT_HOST_DEVICE static constexpr Entry lowest() { return {0, kAllOnes<Index>}; }
};

/// The higher key wins, and then the lower index.
template <class Key, class Index>
SIMT_DEVICE bool outranks(const Entry<Key, Index>& a, const Entry<Key, Index>& b) {
  if constexpr (sizeof(Key) + sizeof(Index) == 8) {
    return (std::uint64_t{a.key} << 32 | b.index) > (std::uint64_t{b.key} << 32 | a.index);
  } else {
    // With || and &&, nvcc branches at every comparison, and the lanes diverge.
    return (a.key > b.key) | ((a.key == b.key) & (a.index < b.index));
  }
}

/// Member by member: choosing between whole structs makes nvcc keep them, and their padding, in memory.
template <class Key, class Index>
SIMT_DEVICE Entry<Key, Index> choose(bool first, Entry<Key, Index> a, Entry<Key, Index> b) {
  return {first ? a.key : b.key, first ? a.index : b.index};
}

/// Leading bits of a key above an inverted position, so that one comparison of words orders both.
struct PackedEntry {
  std::uint32_t key;
};

/// A cut is an entry, real or not, that splits a row into those that reach it and the rest.
template <class Entry>
SIMT_DEVICE bool reaches(const Entry& entry, const Entry& cut) {
  return !outranks(cut, entry);
}

/// The entries between two cuts, both included.
template <class Entry>
struct Window {
  Entry best;
  Entry worst;

  [[nodiscard]] SIMT_DEVICE bool contains(const Entry& entry) const {
    return reaches(entry, worst) && reaches(best, entry);
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
