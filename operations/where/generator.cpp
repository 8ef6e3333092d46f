#include <algorithm>

#include "operations/common/generator.h"

namespace lockstep::properties {

Case draw_where(std::int64_t budget) {
  // A tile is thousands of elements, and cheap, so masks are larger than other inputs.
  const std::int64_t size = fit("size", draw_main_size(budget > 100 ? 4 * budget : budget));
  const DType dtype = declared().dtypes.empty() && draw_chance(35) ? DType::Bool : draw_any_dtype();
  TensorType type{
      dtype, draw_factors(size, static_cast<int>(std::clamp<std::int64_t>(fit("rank", 8), 1, kMaxRank)))};
  type.shape.resize(std::min(static_cast<std::size_t>(fit("rank", std::ssize(type.shape))), kMaxRank), 1);
  const Recipe recipe = draw_chance(40) ? draw_recipe()
                                        : Recipe{.kind = DataKind::Sparse,
                                                 .seed = draw_seed() >> 32,
                                                 .density = draw_one_of({0.0, 0.001, 0.03, 0.5, 0.97, 1.0})};
  Case test_case{.op = "where", .inputs = {tensor_from(type, recipe)}, .rejected = draw_chance(1)};
  if (test_case.rejected) {
    test_case.attrs["capacity"] = std::int64_t{-1};
  } else if (draw_chance(40)) {
    test_case.attrs["capacity"] = draw_main_size(size + 2);
  }
  draw_threshold(test_case, "max_narrow_count", {0});
  return test_case;
}

}  // namespace lockstep::properties
