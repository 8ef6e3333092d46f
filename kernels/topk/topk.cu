// Top-k's entry points: argument checks and the choice of algorithm.
#include <lockstep/topk.h>

#include "kernels/common/dispatch.h"
#include "kernels/topk/algorithms.h"

namespace lockstep::inline LOCKSTEP_TARGET {
namespace {

struct Topk {
  using Problem = TopkProblem;
  using Buffers = TopkBuffers;
  using Algorithm = TopkAlgorithm;
  using Policy = TopkPolicy;
  static constexpr Algorithm kUnlimited = Algorithm::FilterSplit;
  static constexpr auto kBuiltIn = default_topk_policy;
  static constexpr std::array kWorkFeatures{TopkFeature::Rows, TopkFeature::Elements, TopkFeature::Winners};

  static Status check(const Problem& problem, const Policy& policy) {
    return first_failure(
        {check_ordered(problem.dtype), check_shape({problem.rows, problem.cols}),
         check_shape({problem.rows, problem.row_stride.value_or(0)}),
         require(problem.k >= 0, "k is negative"),
         require(problem.k <= problem.cols, "k is above the row's length"),
         check_index_dtype(problem.index_dtype, max_of<std::int64_t>(problem.cols, 1) - 1),
         require(policy.heap_shared_bytes >= 0, "the policy's heap_shared_bytes is negative"),
         selection::check_tuning(policy)});
  }

  static Status check(const Problem& problem, const Buffers& buffers) {
    return first_failure(
        {check_pointer(buffers.input, problem.cols, problem.dtype),
         check_pointer(buffers.values, buffers.values == nullptr ? 0 : problem.k, problem.dtype),
         check_pointer(buffers.indices, problem.k, problem.index_dtype),
         require(problem.ragged || (buffers.lengths == nullptr && buffers.ks == nullptr),
                 "lengths and ks need a problem that is ragged"),
         check_pointer(buffers.lengths, buffers.lengths == nullptr ? 0 : problem.rows, DType::Int32),
         check_pointer(buffers.ks, buffers.ks == nullptr ? 0 : problem.rows, DType::Int32)});
  }

  static bool is_empty(const Problem& problem) { return problem.rows == 0 || problem.k == 0; }

  static std::int64_t feature(const Problem& problem, TopkFeature feature) {
    const std::int64_t row_bytes = problem.cols * size_of(problem.dtype);
    const auto k_or_one = max_of<std::int64_t>(problem.k, 1);
    return feature_at(
        feature, {problem.rows, problem.cols, problem.k, problem.cols / k_or_one, problem.rows * problem.cols,
                  size_of(problem.dtype), is_float(problem.dtype) ? 1 : 0, problem.sorted ? 1 : 0,
                  problem.rows * problem.k, row_bytes, row_bytes / k_or_one, problem.cols - problem.k});
  }

  static std::int64_t workspace_allowance(const Problem& problem) {
    const std::int64_t input = problem.rows * problem.cols * size_of(problem.dtype);
    const std::int64_t outputs =
        problem.rows * problem.k * (size_of(problem.dtype) + size_of(problem.index_dtype));
    return problem.k * 16 <= problem.cols ? input / 4 : 2 * (input + outputs);
  }

  static Algorithm classic(const Problem& problem) {
    const bool sort = problem.cols <= 1000 || problem.k == problem.cols || problem.k >= 100;
    return sort ? Algorithm::Sort : Algorithm::Heap;
  }

  /// Refuses what `auto` could not afford, so that the tuner, which knows no workspace, learns where that is.
  static Status run_radix(const Problem& problem, const selection::Rows& rows, Execution& execution) {
    const Status status = selection::radix(rows, execution);
    const auto allowed = static_cast<std::size_t>(workspace_allowance(problem) + (1 << 20));
    if (!execution.is_rehearsal() || execution.workspace_bytes() <= allowed) return status;
    return unsupported("radix takes a large input only if k is about half of the row or more");
  }

  static Status run(Algorithm algorithm, const Problem& problem, const Buffers& buffers, const Policy& policy,
                    Execution& execution) {
    const selection::Rows rows{
        .data = buffers.input,
        .element_bytes = size_of(problem.dtype),
        .codec = KeyCodec(problem.dtype, problem.largest),
        .count = problem.rows,
        .longest = problem.cols,
        .stride = problem.row_stride.value_or(problem.cols),
        .ragged = problem.ragged,
        .lengths = buffers.lengths,
        .ks = buffers.ks,
        .k = problem.k,
        .sorted = problem.sorted,
        .winners = {buffers.values, {buffers.indices, problem.index_dtype == DType::Int64}}};
    if (problem.ragged && (algorithm == Algorithm::Heap || algorithm == Algorithm::Sort))
      return unsupported("the classic algorithms take no lengths or ks");
    switch (algorithm) {
      case Algorithm::Heap:
        return selection::heap(rows, policy.heap_shared_bytes, execution);
      case Algorithm::Sort:
        return selection::sort(rows, execution);
      case Algorithm::Warp:
        return selection::warp(rows, policy, execution);
      case Algorithm::Network:
        return selection::network(rows, execution);
      case Algorithm::Maxima:
        return selection::maxima(rows, execution);
      case Algorithm::MaximaSplit:
        return selection::maxima_split(rows, execution);
      case Algorithm::Radix:
        return run_radix(problem, rows, execution);
      case Algorithm::Cluster:
        return selection::cluster(rows, problem.dtype, problem.cols, nullptr, policy, execution);
      case Algorithm::Filter: {
        const Status status = selection::filter(rows, policy, execution);
        if (!status.ok() || selection::fits_block_sort(rows, policy, execution.device())) return status;
        break;
      }
      default:
        selection::filter_split(rows, policy, execution);
    }
    execution.release_scratch();
    if (rows.sorted) selection::sort_winners(rows, policy, execution);
    return {};
  }
};

}  // namespace

Status selection::check_tuning(const SelectionTuning& tuning) {
  return first_failure(
      {require(is_within(tuning.max_sample, 1, 8192), "the policy's max_sample must be 1 to 8192"),
       require(is_within(tuning.margin_percent, 0, 400), "the policy's margin_percent must be 0 to 400"),
       require(is_within(tuning.max_block_sort, 1, 9216), "the policy's max_block_sort must be 1 to 9216"),
       require(is_within(tuning.spare_warps, 0, 1024), "the policy's spare_warps must be 0 to 1024"),
       require(is_within(tuning.max_lone_length, 0, 1 << 20),
               "the policy's max_lone_length must be 0 to 2^20"),
       require(tuning.min_member_length >= 1, "the policy's min_member_length must be at least 1"),
       require(is_within(tuning.max_surplus, 0, 1 << 20), "the policy's max_surplus must be 0 to 2^20"),
       require(is_within(tuning.max_narrow_cols, 0, std::int64_t{1} << 31),
               "the policy's max_narrow_cols must be 0 to 2^31")});
}

std::int64_t feature_of(const TopkProblem& problem, TopkFeature feature) {
  return Topk::feature(problem, feature);
}

Plan<TopkAlgorithm> plan_topk(const TopkProblem& problem, TopkAlgorithm algorithm, const TopkPolicy& policy) {
  return Dispatch<Topk>::plan(problem, algorithm, policy);
}

Status topk(const TopkProblem& problem, const TopkBuffers& buffers, Workspace workspace, Stream stream,
            TopkAlgorithm algorithm, const TopkPolicy& policy) {
  return Dispatch<Topk>::call(problem, buffers, workspace, stream, algorithm, policy);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
