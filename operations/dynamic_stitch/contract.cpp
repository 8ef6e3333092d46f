#include "operations/common/contract.h"
#include "harness/support/hash.h"
#include "operations/common/eigen_views.h"
#include "operations/common/slices.h"
#include "reference/movement.h"

namespace lockstep::harness {
namespace {

std::span<const Tensor> indices_of(const Problem& problem) {
  return std::span(problem.inputs).first(problem.inputs.size() / 2);
}
std::span<const Tensor> data_of(const Problem& problem) {
  return std::span(problem.inputs).last(problem.inputs.size() / 2);
}

/// They undo a random partition. An outline deals the rows out evenly.
std::vector<Tensor> workload_indices(const SliceWorkload& shape, Contents contents) {
  const DType dtype = shape.ids.type.dtype;
  std::vector<Tensor> indices;
  if (contents == Contents::Outline) {
    for (std::int64_t part = 0; part < shape.parts; ++part)
      indices.push_back(Tensor::outline({dtype, {(shape.rows + part) / shape.parts}}));
    return indices;
  }
  std::vector<IntegerList> members(static_cast<std::size_t>(shape.parts));
  for (std::int64_t row = 0; const std::int64_t id : harness::load(shape.ids).integers())
    members[id].push_back(row++);
  for (const IntegerList& rows : members)
    indices.push_back(Tensor::of_integers(dtype, {std::ssize(rows)}, rows));
  return indices;
}

class DynamicStitch final : public Operation {
 public:
  DynamicStitch()
      : Operation(
            "dynamic_stitch",
            {.sizes = {"count", "parts", "slice_size"},
             .size_ceilings = {{"count", 1 << 17}, {"parts", 5000}}},
            {{"rows", AttributeKind::Integer, std::nullopt, true}, {"unique", AttributeKind::Flag, false}}) {}

  void check_input_count(std::size_t count) const override {
    if (count == 0 || count % 2 != 0)
      throw BadInput("dynamic_stitch takes n index tensors and then n data tensors, not {} inputs", count);
  }

  [[nodiscard]] Rejection rejection(const Problem& problem) const override {
    const auto indices = indices_of(problem);
    const auto data = data_of(problem);
    if (problem.attrs.integer("rows") < 0) return "rows is negative";
    for (std::size_t i = 0; i < indices.size(); ++i) {
      if (!is_index(indices[i].dtype)) return "indices are neither int32 nor int64";
      if (data[i].dtype != data[0].dtype) return "the data differ in dtype";
      if (!slice_shape(data[i], indices[i]))
        return "a data tensor's shape does not start with that of its indices";
      if (slice_shape(data[i], indices[i]) != slice_shape(data[0], indices[0]))
        return "the slices differ in shape";
      if (!all_below(indices[i], problem.attrs.integer("rows")))
        return "an index is negative or not below rows";
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_specified(const Problem& problem) const override {
    if (!problem.attrs.flag("unique")) return true;
    std::vector<bool> written(static_cast<std::size_t>(problem.attrs.integer("rows")));
    for (const Tensor& indices : indices_of(problem)) {
      for (const std::int64_t index : indices.integers()) {
        if (written[index]) return false;
        written[index] = true;
      }
    }
    return std::find(written.begin(), written.end(), false) == written.end();
  }

  [[nodiscard]] std::vector<TensorType> output_types(const Problem& problem) const override {
    return {stack_of(std::max<std::int64_t>(problem.attrs.integer("rows"), 0), data_of(problem)[0],
                     indices_of(problem)[0])};
  }

  [[nodiscard]] std::vector<Tensor> reference(const Problem& problem) const override {
    const Tensor output(output_types(problem)[0]);
    std::vector<Tensor> widened;
    std::vector<reference::Indices> indices;
    std::vector<reference::ConstBytes> data;
    for (const Tensor& given : indices_of(problem)) {
      data.push_back(const_byte_rows(data_of(problem)[widened.size()], given.shape.size()));
      indices.push_back(const_view<std::int64_t>(widened.emplace_back(with_index_dtype(given, DType::Int64)),
                                                 given.size()));
    }
    reference::dynamic_stitch(indices, data, byte_rows(output, 1));
    return {output};
  }

  /// The data reversed and the indices mirrored. Reversing both would give the same output.
  [[nodiscard]] Problem variation(const Problem& problem) const override {
    Problem varied = Operation::variation(problem);
    for (std::size_t i = 0; const Tensor& indices : indices_of(problem)) {
      IntegerList values = indices.integers();
      for (std::int64_t& value : values) value = problem.attrs.integer("rows") - 1 - value;
      const bool fits = indices.dtype == DType::Int64 || problem.attrs.integer("rows") <= INT32_MAX;
      varied.inputs[i++] = fits ? Tensor::of_integers(indices.dtype, indices.shape, values) : indices;
    }
    return varied;
  }

  [[nodiscard]] DType data_dtype(const Problem& problem) const override {
    return problem.inputs.back().dtype;
  }

  [[nodiscard]] ProblemMaker workload(DType dtype, Params& params) const override {
    return [dtype, shape = SliceWorkload(params), unique = params.flag("unique", false),
            recipe = params.recipe()](Contents contents) {
      const Tensor all = make_input({{dtype, {shape.rows, shape.width}}, recipe}, contents);
      Problem problem{{{"rows", shape.rows}, {"unique", unique}}, workload_indices(shape, contents)};
      for (std::int64_t part = 0, first = 0; part < shape.parts; ++part) {
        problem.inputs.push_back(all.view({problem.inputs[part].size(), shape.width}, first));
        first += problem.inputs.back().size();
      }
      return problem;
    };
  }

 private:
  void derive_attributes(Problem& problem) const override {
    if (problem.attrs.contains("rows")) return;
    std::int64_t highest = -1;
    for (const Tensor& indices : indices_of(problem)) {
      if (!is_index(indices.dtype)) continue;
      for (const std::int64_t index : indices.integers())
        highest = std::clamp<std::int64_t>(index, highest, INT64_MAX - 1);
    }
    problem.attrs["rows"] = highest + 1;
  }

  [[nodiscard]] Measures sizes(const Problem& problem) const override {
    Measures all{{"parts", std::ssize(indices_of(problem))},
                 {"slice_size", stack_of(1, data_of(problem)[0], indices_of(problem)[0]).size()}};
    for (const Tensor& indices : indices_of(problem)) all.emplace_back("count", indices.size());
    return all;
  }
};

}  // namespace

std::shared_ptr<const Operation> dynamic_stitch_operation() {
  return std::make_shared<DynamicStitch>();
}

}  // namespace lockstep::harness
