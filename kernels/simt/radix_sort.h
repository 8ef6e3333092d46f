// Device-wide radix sorts for the classic algorithms: CUB on the GPU, std::stable_sort on the emulator.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/simt/simt.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {

/// Two arrays that a sort moves its data between. Afterwards `current` holds the result.
template <class T>
struct DoubleBuffer {
  T* current = nullptr;
  T* spare = nullptr;
};

/// CUB counts in int, and steps past the end by up to a tile.
inline constexpr std::int64_t kMaxSegmentedSortCount = 0x7fff0000 - 1;

/// A stable, descending sort of (key, value) pairs within each of some disjoint segments.
template <class Key>
struct SegmentedSort {
  int count = 0;
  int segments = 0;
  /// All the pairs are one segment, whose bounds are not read. The whole device sorts it, and not one block.
  bool is_one_run = false;
  const int* begins = nullptr;
  const int* ends = nullptr;
  DoubleBuffer<Key> keys{};
  DoubleBuffer<std::uint32_t> values{};

  [[nodiscard]] std::size_t scratch_bytes() const;
  void run(Launcher& launcher, void* scratch);
};

/// A stable, ascending sort of (key, value) pairs whose keys have `key_bits` bits.
template <class Value>
struct PairSort {
  std::int64_t count = 0;
  int key_bits = 0;
  DoubleBuffer<std::uint32_t> keys{};
  DoubleBuffer<Value> values{};

  [[nodiscard]] std::size_t scratch_bytes() const;
  void run(Launcher& launcher, void* scratch);
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
