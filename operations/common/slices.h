// What stitch and partition have in common: data made of one slice for each index.
#pragma once

#include <algorithm>
#include <optional>

#include "harness/model/operation.h"
#include "harness/support/errors.h"

namespace lockstep::harness {

/// Nothing if the data's shape does not start with that of the indices.
inline std::optional<Shape> slice_shape(const Tensor& data, const Tensor& indices) {
  const auto [index_axis, data_axis] = std::ranges::mismatch(indices.shape, data.shape);
  if (index_axis != indices.shape.end()) return std::nullopt;
  return Shape(data_axis, data.shape.end());
}

inline TensorType stack_of(std::int64_t count, const Tensor& data, const Tensor& indices) {
  Shape shape = slice_shape(data, indices).value_or(Shape{});
  shape.insert(shape.begin(), count);
  return {data.dtype, shape};
}

inline bool all_below(const Tensor& indices, std::int64_t bound) {
  return std::ranges::all_of(indices.integers(),
                             [&](std::int64_t index) { return index >= 0 && index < bound; });
}

/// The words rows, width and parts, and uniform random part ids.
struct SliceWorkload {
  std::int64_t rows;
  std::int64_t width;
  std::int64_t parts;
  CookedTensor ids;

  explicit SliceWorkload(Params& params)
      : rows(params.count("rows")),
        width(params.count("width", 1)),
        parts(params.count("parts")),
        ids{{params.index_dtype(), {rows}},
            {.kind = DataKind::Range, .seed = params.recipe(1).seed, .bound = parts}} {
    if (parts < 1 || parts > 10'000'000) throw BadInput("parts must be from 1 to 10000000");
  }
};

}  // namespace lockstep::harness
