#include "reference/bucketize.h"

#include <cmath>

#include "harness/support/errors.h"
#include "harness/tensor/scalar.h"
#include "operations/common/contract.h"
#include "operations/common/eigen_views.h"
#include "operations/common/search_floor.h"

namespace lockstep::harness {
namespace {

constexpr std::int64_t kMaxWorkloadBoundaries = 100'000'000;

class Bucketize final : public Operation {
 public:
  Bucketize()
      : Operation("bucketize",
                  {.sizes = {"count", "boundary_count"},
                   .index_output = 0,
                   .size_ceilings = {{"boundary_count", 1 << 17}}},
                  {{"boundaries", AttributeKind::FloatList}}) {}

  [[nodiscard]] Rejection rejection(const Problem& problem) const override {
    const auto& boundaries = problem.attrs.get<FloatList>("boundaries");
    if (!is_ordered(problem.inputs[0].dtype)) return "the data's dtype has no order";
    if (std::ranges::any_of(boundaries, reference::is_nan<float>)) return "a boundary is NaN";
    if (!std::ranges::is_sorted(boundaries)) return "the boundaries descend";
    return std::nullopt;
  }

  [[nodiscard]] std::vector<TensorType> output_types(const Problem& problem) const override {
    return {{DType::Int32, problem.inputs[0].shape}};
  }

  [[nodiscard]] std::vector<Tensor> reference(const Problem& problem) const override {
    const Tensor& data = problem.inputs[0];
    const Tensor buckets(DType::Int32, data.shape);
    with_ordered_type(data.dtype, [&]<class T>(T) {
      reference::bucketize<T>(const_view<T>(data, data.size()), problem.attrs.get<FloatList>("boundaries"),
                              view<std::int32_t>(buckets, data.size()));
    });
    return {buckets};
  }

  /// The lower half of the boundaries, each twice.
  [[nodiscard]] Problem variation(const Problem& problem) const override {
    Problem varied = Operation::variation(problem);
    auto& boundaries = std::get<FloatList>(varied.attrs["boundaries"]);
    for (std::size_t i = boundaries.size(); i-- > 0;) boundaries[i] = boundaries[i / 2];
    return varied;
  }

  [[nodiscard]] std::int64_t highest_index(const Problem& problem, IndexOrigin /*origin*/) const override {
    return std::ssize(problem.attrs.get<FloatList>("boundaries"));
  }

  [[nodiscard]] std::int64_t unread_bytes(const Problem& problem) const override {
    return unread_table_bytes(problem.attrs.get<FloatList>("boundaries").size() * sizeof(float),
                              problem.inputs[0].size());
  }

  [[nodiscard]] ProblemMaker workload(DType dtype, Params& params) const override {
    const CookedTensor data{{dtype, {params.count("count")}}, params.recipe()};
    const CookedTensor sample{{dtype, {params.count("boundaries")}}, params.recipe(1)};
    if (sample.type.size() > kMaxWorkloadBoundaries)
      throw BadInput("boundaries must be at most {}", kMaxWorkloadBoundaries);
    return [=](Contents contents) {
      FloatList boundaries(static_cast<std::size_t>(sample.type.size()));
      if (contents == Contents::Data && is_ordered(dtype)) {
        const Tensor drawn = harness::load(sample);
        for (std::int64_t i = 0; float& boundary : boundaries) {
          const double value = to_double(dtype, drawn.bits(i++));
          boundary = std::isnan(value) ? INFINITY : static_cast<float>(value);
        }
        std::ranges::sort(boundaries);
      }
      return Problem{{{"boundaries", boundaries}}, {make_input(data, contents)}};
    };
  }

 private:
  [[nodiscard]] Measures sizes(const Problem& problem) const override {
    return {{"count", problem.inputs[0].size()}, {"boundary_count", highest_index(problem, {})}};
  }
};

}  // namespace

std::shared_ptr<const Operation> bucketize_operation() {
  return std::make_shared<Bucketize>();
}

}  // namespace lockstep::harness
