#include <algorithm>
#include <cfloat>
#include <cmath>

#include "operations/common/search_draws.h"

namespace lockstep::properties {
namespace {

/// Floats that are near values of the dtype, but mostly not among them.
FloatList draw_boundaries(DType dtype, std::int64_t count, const Recipe& recipe) {
  const DType source_dtype = draw_chance(70) ? dtype : DType::Float32;
  const Tensor source = cook({source_dtype, {count}}, recipe);
  FloatList boundaries;
  for (std::int64_t i = 0; i < count; ++i) {
    const double value = to_double(source_dtype, source.bits(i));
    auto boundary = static_cast<float>(std::isnan(value) ? 0 : value);
    if (i < 256 && draw_chance(60)) {
      boundary = draw_one_of({std::nextafter(boundary, INFINITY), std::nextafter(boundary, -INFINITY),
                              boundary + 0.5F, boundary - 0.25F,
                              draw_one_of({-INFINITY, -1e30F, -65520.0F, 65520.0F, 0x1p31F, 0x1p63F, 0x1p64F,
                                           1e30F, INFINITY})});
    }
    boundaries.push_back(declared().infinity ? boundary : std::clamp(boundary, -FLT_MAX, FLT_MAX));
  }
  std::ranges::sort(boundaries);
  return boundaries;
}

}  // namespace

Case draw_bucketize(std::int64_t budget) {
  const TensorType type{draw_ordered_dtype(), draw_factors(fit("count", draw_main_size(budget)), 3)};
  const Recipe recipe = draw_recipe();
  FloatList boundaries = draw_boundaries(
      type.dtype, fit("boundary_count", draw_table_size(std::min<std::int64_t>(budget, 70000))), recipe);
  Case test_case{.op = "bucketize", .inputs = {tensor_from(type, recipe)}, .rejected = draw_chance(3)};

  if (!boundaries.empty() && type.size() <= kMaxEdited / 4 && draw_chance(70)) {
    const Tensor data = load(test_case.inputs[0]);
    for (std::int64_t i = 0; i < data.size(); ++i) {
      const float boundary = boundaries[draw_between(0, std::ssize(boundaries) - 1)];
      if (draw_chance(80)) data.set_bits(i, draw_neighbour(type.dtype, nearest_bits(type.dtype, boundary)));
    }
    test_case.inputs[0] = data;
  }
  if (test_case.rejected) {
    const auto at = boundaries.begin() + draw_between(0, std::ssize(boundaries));
    const FloatList flaw = draw_chance(50) ? FloatList{NAN} : FloatList{2, 1};
    boundaries.insert(at, flaw.begin(), flaw.end());
  }
  test_case.attrs["boundaries"] = boundaries;
  draw_search_options(test_case);
  return test_case;
}

}  // namespace lockstep::properties
