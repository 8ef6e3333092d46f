#include <numeric>

#include "operations/common/contract.h"
#include "operations/common/eigen_views.h"
#include "operations/common/parts.h"
#include "reference/movement.h"

namespace lockstep::harness {
namespace {

/// What the sizes leave of `extent`; negative if they are too large.
std::int64_t rest_of(const IntegerList& sizes, std::int64_t extent) {
  for (const std::int64_t size : sizes) {
    if (size > extent) return -1;
    extent -= std::max<std::int64_t>(size, 0);
  }
  return extent;
}

class SplitV final : public Operation {
 public:
  SplitV()
      : Operation("split_v", {.sizes = {"rows", "parts", "width"}, .size_ceilings = {{"parts", 5000}}},
                  {{"axis", AttributeKind::Integer}, {"size_splits", AttributeKind::IntegerList}}) {}

  [[nodiscard]] Rejection rejection(const Problem& problem) const override {
    const auto& sizes = problem.attrs.get<IntegerList>("size_splits");
    const auto axis = axis_within(problem.attrs, problem.inputs[0].shape);
    if (!axis) return "the axis is out of range";
    if (sizes.empty()) return "there are no sizes";
    if (std::ranges::min(sizes) < -1) return "a size is below -1";
    const auto open_sizes = std::ranges::count(sizes, -1);
    if (open_sizes > 1) return "more than one size is -1";
    const std::int64_t rest = rest_of(sizes, problem.inputs[0].shape[*axis]);
    if (rest < 0 || (rest > 0 && open_sizes == 0)) return "the sizes do not add up";
    return std::nullopt;
  }

  [[nodiscard]] std::vector<TensorType> output_types(const Problem& problem) const override {
    const Tensor& whole = problem.inputs[0];
    const auto& sizes = problem.attrs.get<IntegerList>("size_splits");
    std::vector<TensorType> parts(sizes.size(), whole.type());
    if (const auto axis = axis_within(problem.attrs, whole.shape)) {
      const std::int64_t extent = whole.shape[*axis];
      const std::int64_t rest = rest_of(sizes, extent);
      for (std::size_t i = 0; i < sizes.size(); ++i)
        parts[i].shape[*axis] = std::clamp<std::int64_t>(sizes[i] == -1 ? rest : sizes[i], 0, extent);
    }
    return parts;
  }

  [[nodiscard]] std::vector<Tensor> reference(const Problem& problem) const override {
    const std::size_t axis = axis_within(problem.attrs, problem.inputs[0].shape).value_or(0);
    std::vector<Tensor> parts;
    std::vector<reference::Bytes> views;
    for (const TensorType& type : output_types(problem))
      views.push_back(byte_rows(parts.emplace_back(type), axis));
    reference::split(const_byte_rows(problem.inputs[0], axis), views);
    return parts;
  }

  void repair(Case& test_case, std::size_t axis, std::int64_t begin, std::int64_t end) const override {
    const Shape& shape = type_of(test_case.inputs[0]).shape;
    if (test_case.rejected || axis_within(test_case.attrs, shape) != axis) return;
    auto& sizes = std::get<IntegerList>(test_case.attrs["size_splits"]);
    const std::int64_t rest = rest_of(sizes, shape[axis] + end - begin);
    for (std::int64_t first = 0; std::int64_t& size : sizes) {
      const std::int64_t last = first + (size == -1 ? rest : size);
      if (size != -1) size -= std::clamp(last, begin, end) - std::clamp(first, begin, end);
      first = last;
    }
  }

  [[nodiscard]] ProblemMaker workload(DType dtype, Params& params) const override {
    const IntegerList widths = workload_widths(params);
    const CookedTensor whole{{dtype, {params.count("rows"), std::reduce(widths.begin(), widths.end())}},
                             params.recipe()};
    return [=](Contents contents) {
      return Problem{{{"axis", std::int64_t{1}}, {"size_splits", widths}}, {make_input(whole, contents)}};
    };
  }

 private:
  [[nodiscard]] Measures sizes(const Problem& problem) const override {
    return part_sizes(problem.attrs, output_types(problem));
  }
};

}  // namespace

std::shared_ptr<const Operation> split_v_operation() {
  return std::make_shared<SplitV>();
}

}  // namespace lockstep::harness
