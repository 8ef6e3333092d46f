// Draws that concat and split_v share.
#pragma once

#include <algorithm>

#include "operations/common/generator.h"

namespace lockstep::properties {

struct Parts {
  TensorType whole;
  std::size_t axis = 0;
  IntegerList sizes;

  [[nodiscard]] TensorType part(std::size_t index) const {
    TensorType type = whole;
    type.shape[axis] = sizes[index];
    return type;
  }
};

inline Parts draw_parts(std::int64_t budget) {
  // Tall matrices of few parts find the limits of a grid's second dimension.
  const bool tall = draw_chance(30);
  // Long parts of narrow elements are copied in shifted vectors.
  const bool is_long = !tall && draw_chance(15);
  const std::int64_t count =
      tall || is_long ? std::max<std::int64_t>(fit("parts", draw_between(1, 3)), 1) : draw_part_count(budget);
  const std::int64_t usual_outer = draw_chance(2) ? 0 : 1 + draw_size(is_long ? 3 : budget / count, {15, 31});
  const std::int64_t tallest = 2 * budget / count;
  const std::int64_t outer =
      fit("rows", tall ? draw_between(std::min(budget / 4, tallest), tallest) : usual_outer);
  const std::int64_t inner =
      tall || declared().limits.contains("width") || draw_chance(60) ? 1 : draw_size(8);
  const std::int64_t widest =
      std::max<std::int64_t>(2 * budget / (count * std::max<std::int64_t>(outer * inner, 1)), 2);

  Parts parts{{draw_any_dtype(), draw_factors(outer, 2)}, 0, {}};
  const std::int64_t equal = !is_long && draw_chance(35) ? draw_main_size(widest) : -1;
  const std::int64_t multiple = widest >= 16 && draw_chance(30) ? 8 : 1;
  std::int64_t extent = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    extent += parts.sizes.emplace_back(fit("width", (equal >= 0 ? equal
                                                     : is_long  ? draw_between(0, widest)
                                                                : draw_size(widest)) /
                                                        multiple * multiple));
  }
  parts.axis = parts.whole.shape.size();
  parts.whole.shape.push_back(extent);
  for (const std::int64_t factor : draw_factors(inner, 2)) parts.whole.shape.push_back(factor);
  return parts;
}

inline Case draw_parts_case(const std::string& op, const Parts& parts) {
  const std::int64_t rank = std::ssize(parts.whole.shape);
  Case test_case{.op = op,
                 .attrs = {{"axis", static_cast<std::int64_t>(parts.axis) - (draw_chance(40) ? rank : 0)}}};
  draw_threshold(test_case, "shared_offset_bytes", {0, 64, 100000});
  // Without this, few cases would be large enough for the kernels that matter most.
  if (draw_chance(60)) test_case.setup.policy["max_single_units"] = 0;
  if (draw_chance(1)) {
    test_case.rejected = true;
    test_case.attrs["axis"] = draw_one_of<std::int64_t>({rank, -rank - 1, INT64_MIN});
  }
  return test_case;
}

}  // namespace lockstep::properties
