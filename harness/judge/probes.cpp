#include "harness/judge/probes.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/support/errors.h"
#include "harness/support/hash.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

/// A float64 tensor of change(position, value).
template <class Change>
Tensor changed(const Tensor& floats, Change change) {
  Tensor result(DType::Float64, floats.shape);
  const std::int64_t size = floats.size();
  auto* values = result.data<double>();
#pragma omp parallel for if (size >= kParallelFrom)
  for (std::int64_t i = 0; i < size; ++i) values[i] = change(i, to_double(floats.dtype, floats.bits(i)));
  return result;
}

Tensors with_floats_in(DType dtype, Tensors tensors) {
  for (Tensor& tensor : tensors) {
    if (is_real_float(tensor.dtype)) tensor = with_float_dtype(tensor, dtype);
  }
  return tensors;
}

bool is_integer(const Tensor& tensor) {
  return !is_real_float(tensor.dtype) && tensor.dtype != DType::Bool;
}

}  // namespace

std::optional<Tensors> Probes::run(Tensors inputs, const Evaluation& evaluation) const {
  try {
    std::optional<Tensors> outputs =
        question_.reference(with_floats_in(evaluation.floats, std::move(inputs)), evaluation);
    // A shape may depend on the data.
    if (!outputs || !std::ranges::equal(*outputs, question_.expected, {}, &Tensor::shape, &Tensor::shape))
      return std::nullopt;
    return with_floats_in(DType::Float64, std::move(*outputs));
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

Tensors Probes::moved_inputs(const Nudge& nudge) const {
  Tensors inputs = question_.inputs;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Tensor& input = question_.inputs[index];
    if (!is_real_float(input.dtype) || nudge.share == 0) continue;
    const std::uint64_t seed = mix(nudge.seed, index);
    inputs[index] = changed(input, [&](std::int64_t i, double value) {
      const std::uint64_t bits = mix(seed, nudge.by_value ? input.bits(i) : static_cast<std::uint64_t>(i));
      const double step = static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63 * nudge.share;
      if (value == 0 && !nudge.by_value)
        return std::copysign(double{std::numeric_limits<float>::min()}, step);
      return value * (1 + step);
    });
  }
  return inputs;
}

std::optional<Tensors> Probes::nudged(const Nudge& nudge, double intermediates) {
  const Tensors inputs = moved_inputs(nudge);
  if (intermediates == 0 || hides_intermediates_) return run(inputs);
  std::optional<Tensors> outputs =
      run(inputs, {.nudge = intermediates, .seed = 2 * nudge.seed + (nudge.share < 0 ? 1 : 0)});
  if (outputs) return outputs;
  outputs = run(inputs);
  hides_intermediates_ = outputs.has_value();
  return outputs;
}

std::optional<Probes::BothPrecisions> Probes::in_both_precisions(const Nudge& nudge) const {
  const Tensors inputs = with_floats_in(DType::Float32, moved_inputs(nudge));
  std::optional<Tensors> narrow = run(inputs, {.floats = DType::Float32});
  if (!narrow) return std::nullopt;
  std::optional<Tensors> wide = run(inputs);
  if (!wide) return std::nullopt;
  return BothPrecisions{std::move(*narrow), std::move(*wide)};
}

// If each element of the input reaches a tenth of an output, each element of that is made from a tenth of the
// input. A NaN shows what it reaches even through a weight of 0.
double Probes::traced_terms(std::size_t input, std::int64_t position) const {
  Tensors inputs = question_.inputs;
  inputs[input] =
      changed(inputs[input], [&](std::int64_t i, double value) { return i == position ? NAN : value; });
  const std::optional<Tensors> outputs = run(std::move(inputs));
  double largest_share = 0;
  for (std::size_t output = 0; outputs && output < outputs->size(); ++output) {
    const Tensor& before = question_.expected[output];
    const std::int64_t size = before.size();
    if (!is_real_float(before.dtype) || size == 0) continue;
    std::int64_t reached = 0;
    for (std::int64_t i = 0; i < size; ++i) reached += (*outputs)[output].bits(i) != before.bits(i) ? 1 : 0;
    largest_share = std::max(largest_share, static_cast<double>(reached) / static_cast<double>(size));
  }
  return largest_share * static_cast<double>(question_.inputs[input].size());
}

double Probes::terms_from(std::size_t input) const {
  const Tensor& tensor = question_.inputs[input];
  const std::int64_t size = tensor.size();
  if (size <= 1) return 1;
  std::int64_t longest = std::ranges::max(tensor.shape);
  for (const TensorType& output : question_.output_types)
    longest = std::max(longest, size / std::max<std::int64_t>(output.size(), 1));
  const auto by_sizes = static_cast<double>(longest);
  // Indices and offsets can send any number of terms to one sum, which a few traces would not show.
  if (longest <= 16 || std::ranges::any_of(question_.inputs, is_integer)) return by_sizes;

  const double traced =
      std::max({traced_terms(input, 0), traced_terms(input, size / 2), traced_terms(input, size - 1)});
  if (traced == 0) return by_sizes;
  // More than one axis holds is either a sum over several axes, as in GroupNorm, or a sum of shorter sums, as
  // in attention. They look alike from outside, so the estimate lies between them.
  return std::min(traced, std::sqrt(traced * by_sizes));
}

bool Probes::is_weighted(std::size_t input) const {
  const auto scaled = [&](double factor) {
    Tensors inputs = question_.inputs;
    inputs[input] = changed(inputs[input], [&](std::int64_t, double value) { return factor * value; });
    return run(std::move(inputs));
  };
  const std::optional<Tensors> half = scaled(0.5);
  const std::optional<Tensors> none = scaled(0);
  if (!half || !none) return false;
  double slope = 0;
  double bend = 0;
  for (std::size_t output = 0; output < half->size(); ++output) {
    const Tensor& whole = question_.expected[output];
    const std::int64_t size = is_real_float(whole.dtype) ? whole.size() : 0;
    for (std::int64_t i = 0; i < size; ++i) {
      const double middle = (*half)[output].data<double>()[i];
      const double upper = whole.data<double>()[i] - middle;
      const double lower = middle - (*none)[output].data<double>()[i];
      slope = std::max(slope, std::fabs(upper + lower));
      bend = std::max(bend, std::fabs(upper - lower));
    }
  }
  return bend < slope / 256;  // The reference may round to a half itself.
}

}  // namespace lockstep::harness
