#include "harness/judge/precision.h"

#include <algorithm>

#include "harness/tensor/scalar.h"

namespace lockstep::harness {

double unit_roundoff(DType dtype) {
  return (to_double(dtype, nearest_bits(dtype, 1) + 1) - 1) / 2;
}

double smallest_subnormal(DType dtype) {
  return to_double(dtype, 1);
}

Precision::Precision(const Question& question) {
  std::vector<DType> held;
  const auto add = [&](DType dtype) {
    // Nobody computes in float8: it is widened to a half first, or narrowed last.
    if (is_real_float(dtype)) held.push_back(is_float8(dtype) ? DType::BFloat16 : dtype);
  };
  for (const Tensor& input : question.inputs) add(input.dtype);
  for (const TensorType& output : question.output_types) {
    if (!is_float8(output.dtype) || held.empty()) add(output.dtype);
  }
  const DType declared = question.tolerance.accumulator;
  if (size_of(declared) < 4) add(declared);

  const bool is_double = std::ranges::all_of(held, [](DType dtype) { return dtype == DType::Float64; });
  arithmetic = unit_roundoff(is_double ? DType::Float64 : DType::Float32);
  accumulator = declared == DType::Float32 ? arithmetic : unit_roundoff(declared);
  storage = question.tolerance.tf32 && !is_double ? 0x1p-10 : 0;  // Tensor cores cut the other bits off.
  for (const DType dtype : held) storage = std::max(storage, unit_roundoff(dtype));
  underflow = std::ranges::count(held, DType::Float16) > 0 ? smallest_subnormal(DType::Float16) / 2 : 0;
  negligible = is_double ? 0x1p-990 : 0x1p-100;
}

}  // namespace lockstep::harness
