#include "operations/common/selection.h"

#include <algorithm>

#include "harness/tensor/scalar.h"
#include "operations/common/loose_selection.h"

namespace lockstep::harness {

namespace {

std::vector<AttributeSpec> with_common_attributes(const std::vector<AttributeSpec>& own) {
  std::vector<AttributeSpec> all{{"k", AttributeKind::Integer},
                                 {"largest", AttributeKind::Flag, true},
                                 {"sorted", AttributeKind::Flag, true},
                                 {"index_dtype", AttributeKind::DType, DType::Int32},
                                 SelectionOperation::extension("values")};
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

bool wants_values(const Problem& problem) {
  return !problem.attrs.contains("values") || problem.attrs.integer("values") != 0;
}

}  // namespace

SelectionOperation::SelectionOperation(std::string name, Traits traits,
                                       const std::vector<AttributeSpec>& own_attributes)
    : Operation(std::move(name), std::move(traits), with_common_attributes(own_attributes)) {}

bool SelectionOperation::normalize(const Problem& problem, std::vector<Tensor>& outputs) const {
  if (!wants_values(problem)) outputs[0] = Tensor(outputs[0].type());
  if (problem.attrs.flag("sorted")) return !wants_values(problem);
  const Tensor values = outputs[0].clone();
  const Tensor indices = outputs[1].clone();
  const std::int64_t k = values.cols();
  const std::int64_t size = values.size();
  if (size == 0) return true;
// Sorting costs more an element than most loops.
#pragma omp parallel for if (size >= kParallelFrom / 16)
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

std::int64_t SelectionOperation::highest_index(const Problem& problem, IndexOrigin origin) const {
  if (origin == IndexOrigin::Data || rejection(problem)) return problem.inputs[0].size() - 1;
  const IntegerList bounds = row_bounds(problem);
  std::int64_t longest = 0;
  for (std::size_t i = 0; i < bounds.size(); i += 2) longest = std::max(longest, bounds[i + 1] - bounds[i]);
  return longest - 1;
}

std::optional<std::string> SelectionOperation::judge_loosely(const Problem& problem,
                                                             const std::vector<Tensor>& outputs,
                                                             const SelectionPromise& promise) const {
  const Tensor& data = problem.inputs.front();
  SelectionPromise wanted = promise;
  if (!wants_values(problem) && promise.returns == Returns::Both) wanted.returns = Returns::Indices;
  const LooseSelection selection{&data,
                                 &outputs.front(),
                                 &outputs.back(),
                                 wanted,
                                 problem.attrs.flag("largest"),
                                 problem.attrs.flag("sorted")};
  const IntegerList bounds = row_bounds(problem);
  const auto judge = [&](std::int64_t row) {
    return selection.judge_row(row, bounds[2 * row], bounds[2 * row + 1], k_of_row(problem, row));
  };
  const std::int64_t rows = std::ssize(bounds) / 2;
  std::int64_t first_wrong = rows;
#pragma omp parallel for schedule(dynamic, 16) reduction(min : first_wrong) if (data.size() >= kParallelFrom)
  for (std::int64_t row = 0; row < rows; ++row) {
    if (row < first_wrong && judge(row)) first_wrong = row;
  }
  return first_wrong < rows ? judge(first_wrong) : std::nullopt;
}

std::int64_t SelectionOperation::k_of_row(const Problem& problem, std::int64_t /*row*/) const {
  return problem.attrs.integer("k");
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
  Attributes attrs{{"k", params.count("k")},
                   {"largest", params.flag("largest", true)},
                   {"sorted", params.flag("sorted", true)},
                   {"index_dtype", params.index_dtype()}};
  if (!params.flag("values", true)) attrs["values"] = std::int64_t{0};
  return attrs;
}

}  // namespace lockstep::harness
