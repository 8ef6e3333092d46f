#include "harness/operations/selection.h"

#include <algorithm>

#include "harness/tensor/scalar.h"

namespace lockstep::harness {

SelectionOperation::SelectionOperation(std::string name, std::size_t input_count)
    : Operation(std::move(name), input_count,
                {{"k", AttributeKind::Integer},
                 {"largest", AttributeKind::Flag, true},
                 {"sorted", AttributeKind::Flag, true},
                 {"index_dtype", AttributeKind::DType, DType::Int32}}) {}

bool SelectionOperation::normalize(const Problem& problem, std::vector<Tensor>& outputs) const {
  if (problem.attrs.flag("sorted")) return false;
  const Tensor values = outputs[0].clone();
  const Tensor indices = outputs[1].clone();
  const std::int64_t k = values.cols();
  const std::int64_t size = values.size();
  if (size == 0) return true;
#pragma omp parallel for if (size >= kParallelFrom)
  for (std::int64_t first = 0; first < size; first += k) {
    std::vector<std::pair<std::int64_t, std::uint64_t>> pairs;
    for (std::int64_t slot = first; slot < first + k && indices.integer(slot) != -1; ++slot) {
      pairs.emplace_back(indices.integer(slot), values.bits(slot));
    }
    std::ranges::sort(pairs);
    for (std::int64_t slot = first; const auto& [index, bits] : pairs) {
      indices.set_bits(slot, static_cast<std::uint64_t>(index));
      values.set_bits(slot++, bits);
    }
  }
  outputs = {values, indices};
  return true;
}

std::optional<std::uint64_t> SelectionOperation::tempting_bits(const Problem& problem) const {
  const DType dtype = problem.inputs[0].dtype;
  if (!is_ordered(dtype)) return std::nullopt;
  return problem.attrs.flag("largest") ? highest_bits(dtype) : lowest_bits(dtype);
}

Rejection SelectionOperation::common_rejection(const Problem& problem, std::int64_t longest_row) {
  if (!is_ordered(problem.inputs[0].dtype)) return "the data's dtype has no order";
  if (problem.attrs.integer("k") < 0) return "k is negative";
  return index_dtype_rejection(problem, longest_row - 1);
}

std::vector<TensorType> SelectionOperation::winner_types(const Problem& problem, Shape leading_shape) {
  leading_shape.push_back(std::max<std::int64_t>(problem.attrs.integer("k"), 0));
  return {{problem.inputs[0].dtype, leading_shape}, {problem.attrs.get<DType>("index_dtype"), leading_shape}};
}

Attributes SelectionOperation::workload_attributes(Params& params) {
  return {{"k", params.count("k")},
          {"largest", params.flag("largest", true)},
          {"sorted", params.flag("sorted", true)},
          {"index_dtype", params.index_dtype()}};
}

}  // namespace lockstep::harness
