#include "reference/where.h"

#include <complex>

#include "operations/common/contract.h"
#include "operations/common/eigen_views.h"

namespace lockstep::harness {
namespace {

IntegerList true_positions(const Tensor& mask) {
  const auto find = [&]<class T>(T) {
    return reference::true_positions<T>(const_view<T>(mask, mask.size()));
  };
  if (mask.dtype == DType::Complex64) return find(std::complex<float>{});
  if (mask.dtype == DType::Complex128) return find(std::complex<double>{});
  return with_ordered_type(mask.dtype == DType::Bool ? DType::UInt8 : mask.dtype, find);
}

class Where final : public Operation {
 public:
  Where()
      : Operation("where",
                  {.sizes = {"size", "rank"},
                   .usual_promise = R"({"dtypes":["bool","float32"],"rank":{"min":1}})",
                   .size_ceilings = {{"rank", 8}}},
                  {{"capacity", AttributeKind::Integer, std::nullopt, true}}) {}

  [[nodiscard]] Rejection rejection(const Problem& problem) const override {
    if (problem.attrs.integer("capacity") < 0) return "the capacity is negative";
    return std::nullopt;
  }

  [[nodiscard]] std::vector<TensorType> output_types(const Problem& problem) const override {
    const std::int64_t capacity = std::max<std::int64_t>(problem.attrs.integer("capacity"), 0);
    return {{DType::Int64, {capacity, std::ssize(problem.inputs[0].shape)}}, {DType::Int64, {}}};
  }

  [[nodiscard]] std::vector<Tensor> reference(const Problem& problem) const override {
    const Shape& shape = problem.inputs[0].shape;
    const IntegerList positions = true_positions(problem.inputs[0]);
    const std::int64_t count = std::ssize(positions);
    const Tensor coordinates(DType::Int64,
                             {std::min(count, problem.attrs.integer("capacity")), std::ssize(shape)});
    reference::unravel(positions, shape, matrix<std::int64_t>(coordinates));
    return {coordinates, Tensor::of_integers(DType::Int64, {}, {&count, 1})};
  }

  [[nodiscard]] std::vector<Tensor> stated_form(const Problem& /*problem*/,
                                                std::vector<Tensor> outputs) const override {
    return {outputs[0]};
  }

  /// Reversed, and with its first quarter false, so that the count changes too.
  [[nodiscard]] Problem variation(const Problem& problem) const override {
    Problem varied = Operation::variation(problem);
    const Tensor& mask = varied.inputs[0];
    std::fill(mask.data(), mask.element(mask.size() / 4), std::byte{0});
    return varied;
  }

  /// The capacity keeps its proportion to the mask.
  void repair(Case& test_case, std::size_t axis, std::int64_t begin, std::int64_t end) const override {
    if (test_case.rejected || !test_case.attrs.contains("capacity")) return;
    const std::int64_t kept = type_of(test_case.inputs[0]).shape[axis];
    const std::int64_t capacity = test_case.attrs.integer("capacity");
    test_case.attrs["capacity"] =
        std::min(capacity, std::max<std::int64_t>(capacity * kept / (kept + end - begin), 1));
  }

  [[nodiscard]] ProblemMaker workload(DType dtype, Params& params) const override {
    const std::int64_t rows = params.count("rows", 1);
    const std::int64_t cols = params.count("cols");
    const CookedTensor mask{
        {dtype, rows == 1 ? Shape{cols} : Shape{rows, cols}},
        {.kind = DataKind::Sparse, .seed = params.recipe().seed, .density = params.fraction("density", 0.5)}};
    return [=](Contents contents) {
      Problem problem{{}, {make_input(mask, contents)}};
      if (contents == Contents::Outline) {
        problem.attrs["capacity"] =
            static_cast<std::int64_t>(mask.recipe.density * static_cast<double>(mask.type.size()));
      }
      return problem;
    };
  }

 private:
  void derive_attributes(Problem& problem) const override {
    if (!problem.attrs.contains("capacity"))
      problem.attrs["capacity"] = std::ssize(true_positions(problem.inputs[0]));
  }

  [[nodiscard]] Measures sizes(const Problem& problem) const override {
    return {{"size", problem.inputs[0].size()}, {"rank", std::ssize(problem.inputs[0].shape)}};
  }
};

}  // namespace

std::shared_ptr<const Operation> where_operation() {
  return std::make_shared<Where>();
}

}  // namespace lockstep::harness
