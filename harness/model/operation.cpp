#include "harness/model/operation.h"

#include <fmt/format.h>
#include <algorithm>

#include "harness/support/errors.h"

namespace lockstep::harness {

Rejection index_dtype_rejection(const Problem& problem, std::int64_t highest) {
  const DType dtype = problem.attrs.get<DType>("index_dtype");
  if (!is_index(dtype)) return "index_dtype is neither int32 nor int64";
  if (dtype == DType::Int32 && highest > INT32_MAX) return "index_dtype is too narrow for the input";
  return std::nullopt;
}

Problem Operation::complete(Problem problem) const {
  for (const AttributeSpec& spec : attributes_) {
    if (spec.default_value) problem.attrs.try_emplace(spec.name, *spec.default_value);
  }
  derive_attributes(problem);
  return problem;
}

Problem Operation::load(const Case& test_case) const {
  Problem problem{test_case.attrs, {}};
  for (const TensorSource& input : test_case.inputs) {
    const Layout layout = layout_at(test_case.setup.input_layouts, problem.inputs.size());
    problem.inputs.push_back(as_seen_in(harness::load(input), layout));
  }
  const auto is_float8 = [](const Tensor& input) { return !is_valid(input.dtype); };
  if (signature() == nullptr && std::ranges::any_of(problem.inputs, is_float8))
    throw BadInput("{} takes no float8", name_);
  problem = complete(std::move(problem));
  if (test_case.raw) prepare(problem);
  return problem;
}

void Operation::check_input_count(std::size_t count) const {
  if (count != traits_.input_count) {
    throw BadInput("{} takes {} input{}, not {}", name_, traits_.input_count,
                   traits_.input_count == 1 ? "" : "s", count);
  }
}

Measures Operation::measures(const Problem& problem) const {
  Measures all = sizes(problem);
  for (const auto& [name, value] : problem.attrs) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) all.emplace_back(name, *integer);
  }
  return all;
}

Problem Operation::variation(const Problem& problem) const {
  Problem varied = problem;
  for (Tensor& input : varied.inputs) input = reversed(input);
  return varied;
}

Tensor make_input(const CookedTensor& source, Contents contents) {
  static Pantry pantry;
  return contents == Contents::Data ? pantry.cook(source.type, source.recipe) : Tensor::outline(source.type);
}

}  // namespace lockstep::harness
