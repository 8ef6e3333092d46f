#include "reference/segmented_topk.h"

#include "harness/support/errors.h"
#include "operations/common/contract.h"
#include "operations/common/eigen_views.h"
#include "operations/common/selection.h"

namespace lockstep::harness {
namespace {

// The optional inputs. Either may be empty, which stands for none.
constexpr std::size_t kLengths = 1;
constexpr std::size_t kKs = 2;

/// A row's entry in one of those inputs, within `bound`.
std::int64_t row_limit(const Problem& problem, std::size_t input, std::int64_t row, std::int64_t bound) {
  if (input >= problem.inputs.size() || problem.inputs[input].size() == 0) return bound;
  return std::clamp<std::int64_t>(problem.inputs[input].integer(row), 0, bound);
}

class Topk final : public SelectionOperation {
 public:
  Topk()
      : SelectionOperation("topk",
                           {.sizes = {"rows", "cols"},
                            .index_output = 1,
                            .row_stride = true,
                            .selects = true,
                            .usual_promise = R"({"row_stride":false,"ties":"any","exact_bits":false})"},
                           {extension("ragged")}) {}

  void check_input_count(std::size_t count) const override {
    if (count < 1 || count > kKs + 1)
      throw BadInput("topk takes 1 input, not {}, and may add lengths and ks", count);
  }

  [[nodiscard]] Rejection rejection(const Problem& problem) const override {
    const Tensor& data = problem.inputs[0];
    if (data.shape.empty()) return "the data has no axis";
    if (problem.attrs.integer("k") > data.cols()) return "k is above the row's length";
    for (const Tensor& limits : std::span(problem.inputs).subspan(kLengths)) {
      if (limits.dtype != DType::Int32 || (limits.size() != 0 && limits.size() != data.rows()))
        return "lengths and ks must be int32, with an element a row or with none";
    }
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
      const bool largest = problem.attrs.flag("largest");
      if (problem.inputs.size() == 1)
        return reference::topk<T>(const_matrix<T>(data), largest, matrix<T>(values),
                                  matrix<std::int64_t>(indices));
      const Tensor bounds = Tensor::of_integers(DType::Int64, {data.rows(), 2}, row_bounds(problem));
      reference::segmented_topk<T>(const_view<T>(data, data.size()), const_matrix<std::int64_t>(bounds),
                                   largest, matrix<T>(values), matrix<std::int64_t>(indices));
    });
    for (std::int64_t row = 0, k = values.cols(); problem.inputs.size() > kKs && row < data.rows(); ++row) {
      for (std::int64_t slot = row * k + k_of_row(problem, row); slot < (row + 1) * k; ++slot) {
        values.set_bits(slot, 0);
        indices.data<std::int64_t>()[slot] = -1;
      }
    }
    return {values, with_index_dtype(indices, types[1].dtype)};
  }

  void repair(Case& test_case, std::size_t axis, std::int64_t begin, std::int64_t end) const override {
    if (test_case.rejected) return;
    const TensorType data = type_of(test_case.inputs[0]);
    for (TensorSource& source : std::span(test_case.inputs).subspan(kLengths)) {
      if (axis != 0 || data.shape.size() != 2 || type_of(source).size() != data.rows() + end - begin)
        continue;
      IntegerList limits = harness::load(source).integers();
      limits.erase(limits.begin() + begin, limits.begin() + end);
      source = Tensor::of_integers(DType::Int32, {data.rows()}, limits);
    }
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
    for (std::int64_t row = 0; row < (data.size() > 0 || problem.inputs.size() > 1 ? data.rows() : 0); ++row)
      bounds.insert(bounds.end(),
                    {row * data.cols(), row * data.cols() + row_limit(problem, kLengths, row, data.cols())});
    return bounds;
  }

  [[nodiscard]] std::int64_t k_of_row(const Problem& problem, std::int64_t row) const override {
    return row_limit(problem, kKs, row, problem.attrs.integer("k"));
  }

  void derive_attributes(Problem& problem) const override {
    if (problem.inputs.size() > 1) problem.attrs["ragged"] = std::int64_t{1};
  }
};

}  // namespace

std::shared_ptr<const Operation> topk_operation() {
  return std::make_shared<Topk>();
}

}  // namespace lockstep::harness
