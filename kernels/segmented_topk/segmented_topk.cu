// Segmented top-k's entry points.
#include "kernels/common/dispatch.h"
#include "kernels/segmented_topk/algorithms.h"

namespace lockstep::inline LOCKSTEP_TARGET {
namespace {

struct SegmentedTopk {
  using Problem = SegmentedTopkProblem;
  using Buffers = SegmentedTopkBuffers;
  using Algorithm = SegmentedTopkAlgorithm;
  using Policy = SegmentedTopkPolicy;
  static constexpr Algorithm kUnlimited = Algorithm::Binned;
  static constexpr auto kBuiltIn = default_segmented_topk_policy;
  static constexpr std::array kWorkFeatures{SegmentedTopkFeature::Size, SegmentedTopkFeature::Segments};

  static Status check(const Problem& problem, const Policy& policy) {
    return first_failure({check_ordered(problem.dtype), require(problem.k >= 0, "k is negative"),
                          check_shape({problem.size}), check_shape({problem.longest.value_or(0)}),
                          check_shape({problem.segments, problem.k}),
                          require(problem.segments <= INT32_MAX, "there are 2^31 segments or more"),
                          check_index_dtype(problem.index_dtype, 0),
                          require(is_within(policy.min_split_length, 1, 1 << 20),
                                  "the policy's min_split_length must be 1 to 2^20"),
                          selection::check_tuning(policy)});
  }

  static Status check(const Problem& problem, const Buffers& buffers) {
    return first_failure(
        {check_pointer(buffers.input, problem.size, problem.dtype),
         check_pointer(buffers.begins, problem.segments, DType::Int64),
         check_pointer(buffers.ends, problem.segments, DType::Int64),
         check_pointer(buffers.values, buffers.values == nullptr ? 0 : problem.k, problem.dtype),
         check_pointer(buffers.indices, problem.k, problem.index_dtype),
         check_shape({problem.segments, buffers.offset_stride})});
  }

  /// With k = 0 the offsets are still checked.
  static bool is_empty(const Problem& problem) { return problem.segments == 0; }

  static std::int64_t longest(const Problem& problem) {
    return min_of(problem.longest.value_or(problem.size), problem.size);
  }

  static std::int64_t feature(const Problem& problem, SegmentedTopkFeature feature) {
    return feature_at(
        feature,
        {problem.size, problem.segments, problem.size / max_of<std::int64_t>(problem.segments, 1), problem.k,
         size_of(problem.dtype), is_float(problem.dtype) ? 1 : 0, problem.sorted ? 1 : 0, longest(problem)});
  }

  static Algorithm classic(const Problem& /*problem*/) { return Algorithm::Sort; }

  static Status run(Algorithm algorithm, const Problem& problem, const Buffers& buffers, const Policy& policy,
                    Execution& execution) {
    const selection::Rows rows{
        .data = buffers.input,
        .element_bytes = size_of(problem.dtype),
        .codec = KeyCodec(problem.dtype, problem.largest),
        .count = problem.segments,
        .longest = problem.size,
        .segmented = true,
        .segments = {buffers.begins, buffers.ends, buffers.offset_stride, problem.size},
        .k = problem.k,
        .sorted = problem.sorted,
        .winners = {buffers.values, {buffers.indices, problem.index_dtype == DType::Int64}}};
    if (algorithm == Algorithm::Sort) return selection::sort_segments(rows, buffers.status, execution);
    if (algorithm == Algorithm::Cluster)
      return selection::cluster(rows, problem.dtype, longest(problem), buffers.status, policy, execution);
    return selection::bin_segments(rows, problem.dtype, buffers.status, policy, execution);
  }
};

}  // namespace

std::int64_t feature_of(const SegmentedTopkProblem& problem, SegmentedTopkFeature feature) {
  return SegmentedTopk::feature(problem, feature);
}

Plan<SegmentedTopkAlgorithm> plan_segmented_topk(const SegmentedTopkProblem& problem,
                                                 SegmentedTopkAlgorithm algorithm,
                                                 const SegmentedTopkPolicy& policy) {
  return Dispatch<SegmentedTopk>::plan(problem, algorithm, policy);
}

Status segmented_topk(const SegmentedTopkProblem& problem, const SegmentedTopkBuffers& buffers,
                      Workspace workspace, Stream stream, SegmentedTopkAlgorithm algorithm,
                      const SegmentedTopkPolicy& policy) {
  return Dispatch<SegmentedTopk>::call(problem, buffers, workspace, stream, algorithm, policy);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
