#include "harness/declared/conform.h"

#include <fmt/ranges.h>

#include <cmath>

#include "harness/declared/definition.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {

std::vector<Tensor> with_floats_as(DType floats, std::vector<Tensor> tensors) {
  for (Tensor& tensor : tensors) {
    if (is_real_float(tensor.dtype)) tensor = with_float_dtype(tensor, floats);
  }
  return tensors;
}

Tensor conformed(const Tensor& returned, const TensorType& due, const std::string& what) {
  if (returned.shape != due.shape) {
    throw BadInput("{} has the shape [{}], where the signature says [{}]", what,
                   fmt::join(returned.shape, ", "), fmt::join(due.shape, ", "));
  }
  if (is_complex(returned.dtype)) throw BadInput("{} is complex", what);
  if (is_real_float(due.dtype) || returned.dtype == due.dtype) return with_float_dtype(returned, due.dtype);

  Tensor converted(due);
  const double least = to_double(due.dtype, lowest_bits(due.dtype));
  const double largest = largest_value(due.dtype);
  for (std::int64_t i = 0; i < converted.size(); ++i) {
    const double value = to_double(returned.dtype, returned.bits(i));
    if (std::isfinite(value) && value != std::floor(value))
      throw BadInput("{} holds {}, where the signature says {}", what, value, name_of(due.dtype));
    if (std::isnan(value) || value < least || value > largest)
      throw Discarded("{} holds {}, which {} cannot", what, value, name_of(due.dtype));
    // Not through the double, which would round a large integer.
    const std::uint64_t bits = is_signed_integer(returned.dtype)
                                   ? static_cast<std::uint64_t>(returned.integer(i))
                                   : returned.bits(i);
    converted.set_bits(i, is_real_float(returned.dtype) ? nearest_bits(due.dtype, value) : bits);
  }
  return converted;
}

}  // namespace lockstep::harness
