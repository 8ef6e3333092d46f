#include "properties/outline.h"

#include <algorithm>

#include "harness/model/registry.h"
#include "properties/declared/draw_case.h"

namespace lockstep::properties {
namespace {

/// A product of matrices takes about so many steps in the time that an element's checks take.
constexpr double kStepsOfAnElement = 8;

}  // namespace

Problem outline_of(const Case& test_case) {
  const Operation& operation = find_operation(test_case.op);
  Problem problem{test_case.attrs, {}};
  for (const TensorSource& input : test_case.inputs) {
    if (operation.signature() != nullptr) {
      problem.inputs.push_back(Tensor::outline(type_of(input)));
    } else {
      problem.inputs.push_back(std::holds_alternative<CookedTensor>(input) ? Tensor(type_of(input))
                                                                           : load(input));
    }
  }
  return operation.complete(std::move(problem));
}

Sizes sizes_of(const Case& test_case) {
  const Operation& operation = find_operation(test_case.op);
  const Problem problem = outline_of(test_case);
  Sizes sizes;
  for (const auto& [name, value] : operation.measures(problem)) {
    std::int64_t& greatest = sizes.named.try_emplace(name, value).first->second;
    greatest = std::max(greatest, value);
  }
  // These may follow from the data, which an outline lacks.
  for (const AttributeSpec& spec : operation.attributes()) {
    if (spec.derived && !spec.is_size) sizes.named.erase(spec.name);
  }
  if (!test_case.rejected) {
    for (const TensorType& output : operation.output_types(problem))
      sizes.work = std::max(sizes.work, static_cast<double>(output.size()));
  }
  sizes.work = std::max(sizes.work, static_cast<double>(test_case.input_elements()));
  if (const Signature* signature = operation.signature())
    sizes.work = std::max(sizes.work, reference_steps(*signature, problem.attrs) / kStepsOfAnElement);
  return sizes;
}

}  // namespace lockstep::properties
