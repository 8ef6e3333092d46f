#include "harness/model/declaration.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/model/call_layout.h"
#include "harness/model/operation.h"
#include "harness/tensor/compare.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

template <class Test>
bool any_float(const std::vector<Tensor>& tensors, Test test) {
  for (const Tensor& tensor : tensors) {
    const Tensor real = tensor.as_real();
    const std::int64_t size = is_real_float(real.dtype) ? real.size() : 0;
    bool found = false;
#pragma omp parallel for reduction(|| : found) if (size >= kParallelFrom)
    for (std::int64_t i = 0; i < size; ++i) found = found || test(to_double(real.dtype, real.bits(i)));
    if (found) return true;
  }
  return false;
}

bool is_aligned(const IntegerList& offsets, const std::vector<TensorType>& types, std::int64_t alignment) {
  for (std::size_t i = 0; i < types.size() && !offsets.empty(); ++i) {
    if (offsets[i % offsets.size()] * alignment_of(types[i].dtype) % alignment != 0) return false;
  }
  return true;
}

/// Layouts that give a tensor the same strides are the same to it. Outputs may always be dense.
bool has_layouts(const std::vector<Layout>& allowed, const Problem& problem, const Setup& setup) {
  const auto allows = [&](Layout layout) { return std::ranges::count(allowed, layout) > 0; };
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    const Tensor& input = problem.inputs[i];
    const Layout layout = layout_at(setup.input_layouts, i);
    if (is_broadcast(layout) && first_difference(as_seen_in(input, layout), input)) return false;
    const auto is_alike = [&](Layout other) {
      return Strided(input.type(), other).strides() == Strided(input.type(), layout).strides();
    };
    if (!allows(layout) && std::ranges::none_of(allowed, is_alike)) return false;
  }
  return std::ranges::all_of(setup.output_layouts,
                             [&](Layout layout) { return layout == Layout::Dense || allows(layout); });
}

}  // namespace

std::int64_t Limit::nearest(std::int64_t value) const {
  if (!values.empty()) return value < values[0] ? values[0] : *(std::ranges::upper_bound(values, value) - 1);
  const auto rounded_down = [&](std::int64_t number) {
    return number - (number % multiple_of + multiple_of) % multiple_of;
  };
  return std::max(rounded_down(std::min(value, max)), rounded_down(min + multiple_of - 1));
}

std::optional<std::string> Declaration::attribute_outside(const Attributes& attrs) const {
  for (const auto& [name, value] : attrs) {
    if (choices.contains(name) && std::ranges::count(choices.at(name), value) == 0) return name;
    const auto* integer = std::get_if<std::int64_t>(&value);
    if (integer != nullptr && limits.contains(name) && !limits.at(name).allows(*integer)) return name;
    const auto* real = std::get_if<double>(&value);
    if (real != nullptr && intervals.contains(name) &&
        std::clamp(*real, intervals.at(name).first, intervals.at(name).second) != *real)
      return name;
  }
  return std::nullopt;
}

std::optional<std::string> Declaration::exclusion(const Operation& operation, const Problem& problem,
                                                  const Setup& setup) const {
  const auto outside = [](std::string_view key) {
    return fmt::format("it lies outside the declaration's \"{}\"", key);
  };
  const DType dtype = operation.data_dtype(problem);
  if (!dtypes.empty() && std::ranges::count(dtypes, dtype) == 0) return outside("dtypes");
  if (const auto name = attribute_outside(problem.attrs)) return outside(*name);
  if (!limits.empty()) {
    for (const auto& [name, value] : operation.measures(problem)) {
      if (limits.contains(name) && !limits.at(name).allows(value)) return outside(name);
    }
  }
  if (!rejects_bad_input && (operation.rejection(problem) || !operation.is_specified(problem)))
    return outside("rejects_bad_input");
  if (!operation.has_layout(problem, segments)) return outside("segments");
  if (!has_layouts(layouts, problem, setup)) return outside("layouts");

  if (!row_stride && setup.row_padding != 0) return outside("row_stride");
  const Tensor& first = problem.inputs[0];
  if (first.shape.size() > 1 &&
      (first.cols() + setup.row_padding) * size_of(first.dtype) % pitch_alignment != 0)
    return outside("pitch_alignment");
  if (alignment > 1) {
    const CallLayout layout(operation, problem, setup, *this);
    if (!is_aligned(setup.input_misalignment, layout.input_types(), alignment) ||
        !is_aligned(setup.output_misalignment, layout.output_types(), alignment) ||
        setup.row_padding * size_of(dtype) % alignment != 0) {
      return outside("alignment");
    }
  }
  if (index_type && operation.highest_index(problem, selection.index_origin) >
                        static_cast<std::int64_t>(highest_bits(*index_type))) {
    return outside("index_type");
  }

  const auto is_nan = [](double value) { return std::isnan(value); };
  const auto is_infinite = [](double value) { return std::isinf(value); };
  if (!nan && any_float(device_inputs(operation, problem), is_nan)) return outside("nan");
  if (!infinity && any_float(device_inputs(operation, problem), is_infinite)) return outside("infinity");
  return std::nullopt;
}

std::vector<std::string> Declaration::skipped_checks(bool on_gpu) const {
  std::vector<std::string> skipped;
  if (zeroed_workspace) skipped.emplace_back("a dirty workspace (zeroed_workspace)");
  if (!rejects_bad_input) skipped.emplace_back("bad input (rejects_bad_input)");
  if (!on_gpu) {
    skipped.emplace_back("the given stream, two streams and graph capture (no GPU)");
    return skipped;
  }
  if (!uses_stream) skipped.emplace_back("the given stream (uses_stream)");
  if (!can_be_captured()) skipped.emplace_back("graph capture (uses_stream, synchronizes, capturable)");
  if (!uses_stream || !concurrent) skipped.emplace_back("two streams at once (uses_stream, concurrent)");
  return skipped;
}

}  // namespace lockstep::harness
