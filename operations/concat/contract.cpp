#include <numeric>

#include "harness/support/hash.h"
#include "operations/common/contract.h"
#include "operations/common/eigen_views.h"
#include "operations/common/parts.h"
#include "reference/movement.h"

namespace lockstep::harness {
namespace {

class Concat final : public Operation {
 public:
  Concat()
      : Operation("concat", {.sizes = {"rows", "parts", "width"}, .size_ceilings = {{"parts", 5000}}},
                  {{"axis", AttributeKind::Integer}}) {}

  void check_input_count(std::size_t count) const override {
    if (count == 0) throw BadInput("concat takes one or more inputs");
  }

  [[nodiscard]] Rejection rejection(const Problem& problem) const override {
    const Tensor& first = problem.inputs[0];
    const auto axis = axis_within(problem.attrs, first.shape);
    if (!axis) return "the axis is out of range";
    for (const Tensor& part : problem.inputs) {
      if (part.dtype != first.dtype) return "the parts differ in dtype";
      Shape shape = part.shape;
      if (*axis < shape.size()) shape[*axis] = first.shape[*axis];
      if (shape != first.shape) return "the parts' shapes differ off the axis";
    }
    return std::nullopt;
  }

  [[nodiscard]] std::vector<TensorType> output_types(const Problem& problem) const override {
    TensorType whole = problem.inputs[0].type();
    if (const auto axis = axis_within(problem.attrs, whole.shape)) {
      whole.shape[*axis] = 0;
      for (const Tensor& part : problem.inputs)
        whole.shape[*axis] += *axis < part.shape.size() ? part.shape[*axis] : 0;
    }
    return {whole};
  }

  [[nodiscard]] std::vector<Tensor> reference(const Problem& problem) const override {
    const Tensor whole(output_types(problem)[0]);
    const std::size_t axis = axis_within(problem.attrs, whole.shape).value_or(0);
    std::vector<reference::ConstBytes> parts;
    parts.reserve(problem.inputs.size());
    for (const Tensor& part : problem.inputs) parts.push_back(const_byte_rows(part, axis));
    reference::concat(parts, byte_rows(whole, axis));
    return {whole};
  }

  [[nodiscard]] ProblemMaker workload(DType dtype, Params& params) const override {
    return [dtype, rows = params.count("rows"), widths = workload_widths(params),
            recipe = params.recipe()](Contents contents) {
      const Tensor all =
          make_input({{dtype, {rows, std::reduce(widths.begin(), widths.end())}}, recipe}, contents);
      Problem problem{{{"axis", std::int64_t{1}}}, {}};
      for (std::int64_t first = 0; const std::int64_t width : widths) {
        problem.inputs.push_back(all.view({rows, width}, first));
        first += rows * width;
      }
      return problem;
    };
  }

 private:
  [[nodiscard]] Measures sizes(const Problem& problem) const override {
    return part_sizes(problem.attrs, std::vector<TensorType>(problem.inputs.begin(), problem.inputs.end()));
  }
};

}  // namespace

std::shared_ptr<const Operation> concat_operation() {
  return std::make_shared<Concat>();
}

}  // namespace lockstep::harness
