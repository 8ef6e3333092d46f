// What concat and split_v have in common.
#pragma once

#include <optional>

#include "harness/model/operation.h"
#include "harness/support/errors.h"

namespace lockstep::harness {

/// The attribute axis counted from the first, or nothing if a tensor of this shape lacks it.
inline std::optional<std::size_t> axis_within(const Attributes& attrs, const Shape& shape) {
  const std::int64_t axis = attrs.integer("axis");
  if (axis < -std::ssize(shape) || axis >= std::ssize(shape)) return std::nullopt;
  return static_cast<std::size_t>(axis < 0 ? axis + std::ssize(shape) : axis);
}

/// A row is a position on the axes before the axis, and a part's width is its elements in a row.
inline Measures part_sizes(const Attributes& attrs, const std::vector<TensorType>& parts) {
  Measures sizes{{"parts", std::ssize(parts)}};
  for (const TensorType& part : parts) {
    const std::size_t axis = axis_within(attrs, part.shape).value_or(0);
    sizes.emplace_back("rows", product(std::span(part.shape).first(axis)));
    sizes.emplace_back("width", product(std::span(part.shape).subspan(axis)));
  }
  return sizes;
}

inline IntegerList workload_widths(Params& params) {
  constexpr std::int64_t kMaxParts = 1'000'000;
  const std::int64_t parts = params.count("parts");
  const std::int64_t least = params.count("min_width");
  const std::int64_t most = params.count("max_width", least);
  if (parts < 1 || parts > kMaxParts) throw BadInput("parts must be from 1 to {}", kMaxParts);
  if (most < least || most > std::int64_t{1} << 40)
    throw BadInput("max_width must be from min_width to 2^40");
  IntegerList widths;
  for (std::int64_t i = 0; i < parts; ++i) widths.push_back(least + 7 * i % (most - least + 1));
  return widths;
}

}  // namespace lockstep::harness
