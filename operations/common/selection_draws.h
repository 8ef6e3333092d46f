// Draws that top-k and segmented top-k share.
#pragma once

#include "operations/common/generator.h"

namespace lockstep::properties {

/// Around the limits of the warp kernel and the classic rule.
inline std::int64_t draw_row_length(std::int64_t limit) {
  return draw_main_size(limit, {96, 256, 512, 1000});
}

/// Around the classic rule, the heap's and the block sort's limits, and the ends of the range.
inline std::int64_t draw_k(std::int64_t length) {
  if (draw_chance(12))
    return draw_one_of<std::int64_t>({0, length, length, std::max<std::int64_t>(length - 1, 0)});
  return std::max(draw_size(length, {32, 96, 100, 2048, 2304, 3072, 9216}),
                  std::min<std::int64_t>(length, 1));
}

/// Whether the declaration names an extension, and allows it this value.
inline bool takes_extension(const std::string& name, std::int64_t value) {
  return declared().limits.contains(name) && declared().limits.at(name).allows(value);
}

inline void draw_selection_options(Case& test_case) {
  test_case.attrs["largest"] = draw_chance(65);
  test_case.attrs["sorted"] = draw_chance(60);
  test_case.attrs["index_dtype"] = draw_index_dtype();
  draw_threshold(test_case, "max_sample", {1, 8, 64, 1024});
  draw_threshold(test_case, "margin_percent", {0, 0, 30, 400});
  draw_threshold(test_case, "max_block_sort", {4, 17, 64, 300});
  if (draw_chance(60)) test_case.setup.policy["spare_warps"] = 0;
  draw_threshold(test_case, "max_narrow_cols", {0, 100});
  if (draw_chance(50)) {
    test_case.setup.policy["max_lone_length"] = draw_one_of({0, 0, 40, 600});
    test_case.setup.policy["min_member_length"] = draw_one_of({16, 64, 1000});
  }
  if (draw_chance(50)) test_case.setup.policy["max_surplus"] = draw_one_of({0, 0, 64, 1 << 20});
  if (takes_extension("values", 0) && draw_chance(20)) test_case.attrs["values"] = std::int64_t{0};
}

}  // namespace lockstep::properties
