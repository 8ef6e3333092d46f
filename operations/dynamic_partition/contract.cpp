#include "operations/common/contract.h"
#include "operations/common/eigen_views.h"
#include "operations/common/slices.h"
#include "reference/movement.h"

namespace lockstep::harness {
namespace {

class DynamicPartition final : public Operation {
 public:
  DynamicPartition()
      : Operation("dynamic_partition", {.input_count = 2, .sizes = {"count", "slice_size"}},
                  {{"num_partitions", AttributeKind::Integer}}) {}

  [[nodiscard]] Rejection rejection(const Problem& problem) const override {
    const Tensor& ids = problem.inputs[1];
    const std::int64_t partitions = problem.attrs.integer("num_partitions");
    if (partitions < 1 || partitions > INT32_MAX) return "num_partitions is not from 1 to 2^31 - 1";
    if (!is_index(ids.dtype)) return "the ids are neither int32 nor int64";
    if (!slice_shape(problem.inputs[0], ids)) return "the data's shape does not start with that of the ids";
    if (!all_below(ids, partitions)) return "an id is out of range";
    return std::nullopt;
  }

  [[nodiscard]] std::vector<TensorType> output_types(const Problem& problem) const override {
    const std::int64_t partitions =
        std::clamp<std::int64_t>(problem.attrs.integer("num_partitions"), 0, INT32_MAX);
    return {stack_of(problem.inputs[1].size(), problem.inputs[0], problem.inputs[1]),
            {DType::Int64, {partitions + 1}}};
  }

  [[nodiscard]] std::vector<Tensor> reference(const Problem& problem) const override {
    const std::vector<TensorType> types = output_types(problem);
    const Tensor output(types[0]);
    const Tensor offsets(types[1]);
    const Tensor ids = with_index_dtype(problem.inputs[1], DType::Int64);
    reference::dynamic_partition(const_byte_rows(problem.inputs[0], ids.shape.size()),
                                 const_view<std::int64_t>(ids, ids.size()), byte_rows(output, 1),
                                 view<std::int64_t>(offsets, offsets.size()));
    return {output, offsets};
  }

  [[nodiscard]] std::vector<Tensor> stated_form(const Problem& /*problem*/,
                                                std::vector<Tensor> outputs) const override {
    const Tensor& stacked = outputs[0];
    const IntegerList offsets = outputs[1].integers();
    const std::int64_t slice_size = product(std::span(stacked.shape).subspan(1));
    std::vector<Tensor> partitions;
    for (std::size_t id = 0; id + 1 < offsets.size(); ++id) {
      Shape shape = stacked.shape;
      shape[0] = offsets[id + 1] - offsets[id];
      const Tensor& partition = partitions.emplace_back(stacked.dtype, shape);
      copy_bytes(partition.data(), stacked.element(offsets[id] * slice_size), partition.bytes());
    }
    return partitions;
  }

  [[nodiscard]] ProblemMaker workload(DType dtype, Params& params) const override {
    return [dtype, shape = SliceWorkload(params), recipe = params.recipe()](Contents contents) {
      return Problem{{{"num_partitions", shape.parts}},
                     {make_input({{dtype, {shape.rows, shape.width}}, recipe}, contents),
                      make_input(shape.ids, contents)}};
    };
  }

 private:
  [[nodiscard]] Measures sizes(const Problem& problem) const override {
    return {{"count", problem.inputs[1].size()},
            {"slice_size", stack_of(1, problem.inputs[0], problem.inputs[1]).size()}};
  }
};

}  // namespace

std::shared_ptr<const Operation> dynamic_partition_operation() {
  return std::make_shared<DynamicPartition>();
}

}  // namespace lockstep::harness
