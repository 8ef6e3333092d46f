#include "reference/topk.h"

#include "operations/common/contract.h"
#include "operations/common/eigen_views.h"
#include "operations/common/selection.h"

namespace lockstep::harness {
namespace {

class Topk final : public SelectionOperation {
 public:
  Topk()
      : SelectionOperation("topk",
                           {.sizes = {"rows", "cols"},
                            .index_output = 1,
                            .row_stride = true,
                            .selects = true,
                            .usual_promise = R"({"row_stride":false,"ties":"any","exact_bits":false})"}) {}

  [[nodiscard]] Rejection rejection(const Problem& problem) const override {
    const Tensor& data = problem.inputs[0];
    if (data.shape.empty()) return "the data has no axis";
    if (problem.attrs.integer("k") > data.cols()) return "k is above the row's length";
    return common_rejection(problem, data.cols());
  }

  [[nodiscard]] std::vector<TensorType> output_types(const Problem& problem) const override {
    Shape leading = problem.inputs[0].shape;
    if (!leading.empty()) leading.pop_back();
    return winner_types(problem, leading);
  }

  [[nodiscard]] std::vector<Tensor> reference(const Problem& problem) const override {
    const Tensor& data = problem.inputs[0];
    const std::vector<TensorType> types = output_types(problem);
    const Tensor values(types[0]);
    const Tensor indices(DType::Int64, values.shape);
    with_ordered_type(data.dtype, [&]<class T>(T) {
      reference::topk<T>(const_matrix<T>(data), problem.attrs.flag("largest"), matrix<T>(values),
                         matrix<std::int64_t>(indices));
    });
    return {values, with_index_dtype(indices, types[1].dtype)};
  }

  void repair(Case& test_case, std::size_t /*axis*/, std::int64_t /*begin*/,
              std::int64_t /*end*/) const override {
    if (test_case.rejected) return;
    test_case.attrs["k"] = std::min(test_case.attrs.integer("k"), type_of(test_case.inputs[0]).cols());
  }

  [[nodiscard]] ProblemMaker workload(DType dtype, Params& params) const override {
    const TensorType type{dtype, {params.count("rows", 1), params.count("cols")}};
    return [type, attrs = workload_attributes(params), recipe = params.recipe()](Contents contents) {
      return Problem{attrs, {make_input({type, recipe}, contents)}};
    };
  }

 private:
  [[nodiscard]] Measures sizes(const Problem& problem) const override {
    return {{"rows", problem.inputs[0].rows()}, {"cols", problem.inputs[0].cols()}};
  }

  [[nodiscard]] IntegerList row_bounds(const Problem& problem) const override {
    const Tensor& data = problem.inputs[0];
    IntegerList bounds;
    for (std::int64_t begin = 0; begin < data.size(); begin += data.cols())
      bounds.insert(bounds.end(), {begin, begin + data.cols()});
    return bounds;
  }
};

}  // namespace

std::shared_ptr<const Operation> topk_operation() {
  return std::make_shared<Topk>();
}

}  // namespace lockstep::harness
