// Draws that searchsorted and bucketize share.
#pragma once

#include "harness/tensor/scalar.h"
#include "operations/common/generator.h"

namespace lockstep::properties {

/// Tensors up to this size may be edited value by value.
inline constexpr std::int64_t kMaxEdited = 4096;

/// Around 16 KiB, 48 KiB and an H100's whole shared memory, for keys of 4 and of 8 bytes.
inline std::int64_t draw_table_size(std::int64_t limit) {
  return draw_main_size(limit, {128, 4096, 6144, 12288, 27759, 29056, 55519, 58112, 65535});
}

/// The value itself, or the one just below or above it.
inline std::uint64_t draw_neighbour(DType dtype, std::uint64_t bits) {
  return bits_at_ordinal(dtype, ordinal_of(dtype, bits) + static_cast<std::uint64_t>(draw_between(-1, 1)));
}

inline void draw_search_options(Case& test_case) {
  draw_threshold(test_case, "max_stretch", {1, 1, 3, 64});
  draw_threshold(test_case, "min_regrouped_bytes", {0, 4096});
  if (draw_chance(50)) test_case.setup.policy["grain_bytes"] = draw_one_of({8, 16, 32});
}

}  // namespace lockstep::properties
