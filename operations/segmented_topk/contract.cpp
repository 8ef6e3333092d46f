#include "reference/segmented_topk.h"

#include "harness/support/errors.h"
#include "harness/support/hash.h"
#include "operations/common/contract.h"
#include "operations/common/eigen_views.h"
#include "operations/common/selection.h"

namespace lockstep::harness {
namespace {

constexpr std::int64_t kMaxWorkloadSegments = 100'000'000;
constexpr std::int64_t kMaxWorkloadLength = std::int64_t{1} << 36;

bool has_valid_form(const Tensor& offsets) {
  const bool is_csr = offsets.shape.size() == 1 && offsets.shape[0] >= 1;
  return offsets.dtype == DType::Int64 && (is_csr || (offsets.shape.size() == 2 && offsets.shape[1] == 2));
}

std::int64_t segment_count(const Tensor& offsets) {
  if (!has_valid_form(offsets)) return 0;
  return offsets.shape.size() == 1 ? offsets.shape[0] - 1 : offsets.shape[0];
}

/// Either form of offsets as [segments, 2].
Tensor bounds_of(const Tensor& offsets) {
  if (offsets.shape.size() == 2) return offsets;
  Tensor bounds(DType::Int64, {segment_count(offsets), 2});
  for (std::int64_t i = 0, size = bounds.size(); i < size; ++i) bounds.set_bits(i, offsets.bits((i + 1) / 2));
  return bounds;
}

template <class Map>
Tensor mapped(const Tensor& offsets, Map map) {
  IntegerList values = offsets.integers();
  std::ranges::transform(values, values.begin(), map);
  return Tensor::of_integers(offsets.dtype, offsets.shape, values);
}

class SegmentedTopk final : public SelectionOperation {
 public:
  SegmentedTopk()
      : SelectionOperation(
            "segmented_topk",
            {.input_count = 2,
             .sizes = {"segment_count", "length"},
             .index_output = 1,
             .selects = true,
             .segments = true,
             .usual_promise = R"({"segments":"packed","ties":"any","exact_bits":false,"spare_slots":"any"})",
             .size_ceilings = {{"segment_count", 1 << 17}}}) {}

  [[nodiscard]] Rejection rejection(const Problem& problem) const override {
    if (!has_valid_form(problem.inputs[1]))
      return "the offsets are not int64 of shape [segments + 1] or [segments, 2]";
    const IntegerList bounds = bounds_of(problem.inputs[1]).integers();
    std::int64_t longest = 0;
    for (std::size_t i = 0; i < bounds.size(); i += 2) {
      if (bounds[i + 1] < bounds[i]) return "a segment's offsets go back";
      if (bounds[i] < 0 || bounds[i + 1] > problem.inputs[0].size()) return "a segment lies outside the data";
      longest = std::max(longest, bounds[i + 1] - bounds[i]);
    }
    return common_rejection(problem, longest);
  }

  [[nodiscard]] std::vector<TensorType> output_types(const Problem& problem) const override {
    return winner_types(problem, {segment_count(problem.inputs[1])});
  }

  [[nodiscard]] std::vector<Tensor> reference(const Problem& problem) const override {
    const Tensor& data = problem.inputs[0];
    const Tensor bounds = bounds_of(problem.inputs[1]);
    const std::vector<TensorType> types = output_types(problem);
    const Tensor values(types[0]);
    const Tensor indices(DType::Int64, values.shape);
    with_ordered_type(data.dtype, [&]<class T>(T) {
      reference::segmented_topk<T>(const_view<T>(data, data.size()), const_matrix<std::int64_t>(bounds),
                                   problem.attrs.flag("largest"), matrix<T>(values),
                                   matrix<std::int64_t>(indices));
    });
    return {values, with_index_dtype(indices, types[1].dtype)};
  }

  /// The mirror image, so the segments change too.
  [[nodiscard]] Problem variation(const Problem& problem) const override {
    Problem varied = Operation::variation(problem);
    varied.inputs[1] =
        mapped(varied.inputs[1], [&](std::int64_t offset) { return problem.inputs[0].size() - offset; });
    return varied;
  }

  void repair(Case& test_case, std::size_t axis, std::int64_t begin, std::int64_t end) const override {
    const TensorType& data = type_of(test_case.inputs[0]);
    if (!is_index(type_of(test_case.inputs[1]).dtype) || data.shape.size() > 2) return;
    const std::int64_t cut = end - begin;
    const auto close_gap = [](std::int64_t offset, std::int64_t from, std::int64_t to) {
      return offset - (std::clamp(offset, from, to) - from);
    };
    test_case.inputs[1] = mapped(harness::load(test_case.inputs[1]), [&](std::int64_t offset) {
      if (data.shape.size() == 1) return close_gap(offset, begin, end);
      if (axis == 0) return close_gap(offset, begin * data.cols(), end * data.cols());
      return offset / (data.cols() + cut) * data.cols() + close_gap(offset % (data.cols() + cut), begin, end);
    });
  }

  [[nodiscard]] bool has_layout(const Problem& problem, SegmentLayout layout) const override {
    if (layout == SegmentLayout::Any) return true;
    const Tensor& data = problem.inputs[0];
    const Tensor& offsets = problem.inputs[1];
    if (!has_valid_form(offsets) || offsets.shape.size() != (layout == SegmentLayout::Packed ? 1 : 2))
      return false;
    if (layout == SegmentLayout::Packed)
      return offsets.integer(0) == 0 && offsets.integer(offsets.size() - 1) == data.size();
    if (data.shape.size() != 2 || data.rows() != offsets.rows()) return false;
    for (std::int64_t row = 0; row < data.rows(); ++row) {
      if (layout == SegmentLayout::Prefixes && offsets.integer(2 * row) != row * data.cols()) return false;
      if (offsets.integer(2 * row) < row * data.cols() ||
          offsets.integer(2 * row + 1) > (row + 1) * data.cols())
        return false;
    }
    return true;
  }

  /// What lies between the segments, such as the padding of rows.
  [[nodiscard]] std::int64_t unread_bytes(const Problem& problem) const override {
    if (problem.inputs[1].data() == nullptr) return 0;
    const IntegerList bounds = row_bounds(problem);
    std::int64_t unread = problem.inputs[0].size();
    for (std::size_t i = 0; i < bounds.size(); i += 2) unread -= bounds[i + 1] - bounds[i];
    return std::max<std::int64_t>(unread, 0) * size_of(problem.inputs[0].dtype);
  }

  [[nodiscard]] ProblemMaker workload(DType dtype, Params& params) const override {
    const std::int64_t segments = params.count("segments");
    const std::int64_t longest = params.count("longest");
    const std::string layout = params.choice("layout", {"equal", "ramp", "zipf", "padded"});
    if (segments > kMaxWorkloadSegments || longest > kMaxWorkloadLength)
      throw BadInput("segments must be at most {}, and longest at most 2^36", kMaxWorkloadSegments);
    if (layout == "padded") return padded_workload(dtype, segments, longest, params);
    const auto length_of = [=, is_ramp = layout == "ramp", is_zipf = layout == "zipf"](std::int64_t i) {
      if (is_ramp) return (i + 1) * longest / segments;
      return is_zipf ? longest / (1 + i * 40503 % segments) : longest;
    };
    return [=, attrs = workload_attributes(params), recipe = params.recipe()](Contents contents) {
      const TensorType offsets_type{DType::Int64, {segments + 1}};
      const Tensor offsets =
          contents == Contents::Data ? Tensor(offsets_type) : Tensor::outline(offsets_type);
      std::int64_t size = 0;
      for (std::int64_t i = 0; i < segments; ++i) {
        size += length_of(i);
        if (contents == Contents::Data) offsets.data<std::int64_t>()[i + 1] = size;
      }
      return Problem{attrs, {make_input({{dtype, {size}}, recipe}, contents), offsets}};
    };
  }

 private:
  static ProblemMaker padded_workload(DType dtype, std::int64_t segments, std::int64_t longest,
                                      Params& params) {
    const std::int64_t shortest = params.count("shortest", longest);
    const std::int64_t first = params.take("first") != nullptr ? params.count("first") : -1;
    const std::int64_t pitch = params.count("pitch", std::max(longest, first));
    if (shortest > longest) throw BadInput("shortest must be at most longest");
    if (std::max(longest, first) > pitch) throw BadInput("longest and first must be at most pitch");
    return [=, attrs = workload_attributes(params), recipe = params.recipe(),
            seed = params.recipe(1).seed](Contents contents) {
      const TensorType offsets_type{DType::Int64, {segments, 2}};
      const Tensor offsets =
          contents == Contents::Data ? Tensor(offsets_type) : Tensor::outline(offsets_type);
      for (std::int64_t i = 0; contents == Contents::Data && i < segments; ++i) {
        const std::uint64_t drawn =
            mix(seed, static_cast<std::uint64_t>(i)) % static_cast<std::uint64_t>(longest - shortest + 1);
        offsets.data<std::int64_t>()[2 * i] = i * pitch;
        offsets.data<std::int64_t>()[2 * i + 1] =
            i * pitch + (i == 0 && first >= 0 ? first : shortest + static_cast<std::int64_t>(drawn));
      }
      return Problem{attrs, {make_input({{dtype, {segments, pitch}}, recipe}, contents), offsets}};
    };
  }

  [[nodiscard]] Measures sizes(const Problem& problem) const override {
    Measures all{{"segment_count", segment_count(problem.inputs[1])}};
    const IntegerList bounds = rejection(problem) ? IntegerList{} : row_bounds(problem);
    for (std::size_t i = 0; i < bounds.size(); i += 2) all.emplace_back("length", bounds[i + 1] - bounds[i]);
    return all;
  }

  [[nodiscard]] IntegerList row_bounds(const Problem& problem) const override {
    return bounds_of(problem.inputs[1]).integers();
  }
};

}  // namespace

std::shared_ptr<const Operation> segmented_topk_operation() {
  return std::make_shared<SegmentedTopk>();
}

}  // namespace lockstep::harness
