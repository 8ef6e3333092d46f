// Dynamic stitch's entry points.
#include <numeric>

#include "kernels/common/dispatch.h"
#include "kernels/dynamic_stitch/stitch.h"

namespace lockstep::inline LOCKSTEP_TARGET {
namespace {

struct DynamicStitch {
  using Problem = DynamicStitchProblem;
  using Buffers = DynamicStitchBuffers;
  using Algorithm = DynamicStitchAlgorithm;
  using Policy = DynamicStitchPolicy;
  static constexpr Algorithm kUnlimited = Algorithm::WideGather;
  static constexpr auto kBuiltIn = default_dynamic_stitch_policy;
  static constexpr std::array kWorkFeatures{DynamicStitchFeature::Bytes, DynamicStitchFeature::Rows};

  static Status check(const Problem& problem, const Policy& policy) {
    std::int64_t slices = 0;
    for (const std::int64_t count : problem.counts) {
      if (!is_within(count, 0, kMaxElements - slices))
        return invalid("a count is negative, or they add up to over 2^48");
      slices += count;
    }
    return first_failure(
        {check_dtype(problem.dtype), require(problem.rows >= 0, "rows is negative"),
         check_shape({problem.rows, problem.slice_size}), check_shape({slices, problem.slice_size}),
         require(std::ssize(problem.counts) <= INT32_MAX, "there are 2^31 inputs or more"),
         require(policy.min_windowed_rows >= 0, "the policy's min_windowed_rows is negative"),
         check_max_narrow_count(policy.max_narrow_count)});
  }

  static Status check(const Problem& problem, const Buffers& buffers) {
    if (buffers.inputs.size() != problem.counts.size())
      return invalid("there must be one input for each count");
    Status status = first_failure(
        {check_pointer(buffers.output, problem.rows * problem.slice_size, problem.dtype),
         check_pointer(buffers.highest_index, buffers.highest_index == nullptr ? 0 : 1, DType::Int64)});
    for (std::size_t i = 0; i < buffers.inputs.size() && status.ok(); ++i) {
      const StitchInput& input = buffers.inputs[i];
      if (!is_index(input.index_dtype)) return invalid("indices must be int32 or int64");
      status =
          first_failure({check_pointer(input.indices, problem.counts[i], input.index_dtype),
                         check_pointer(input.data, problem.counts[i] * problem.slice_size, problem.dtype)});
    }
    return status;
  }

  static std::int64_t slice_count(const Problem& problem) {
    return std::reduce(problem.counts.begin(), problem.counts.end());
  }

  /// Without an output the indices are still checked.
  static bool is_empty(const Problem& problem) {
    return problem.rows * problem.slice_size == 0 && slice_count(problem) == 0;
  }

  static std::int64_t feature(const Problem& problem, DynamicStitchFeature feature) {
    constexpr std::int64_t kSectorBytes = 32;
    const std::int64_t slice_bytes = problem.slice_size * size_of(problem.dtype);
    return feature_at(
        feature, {problem.rows * slice_bytes, slice_bytes, std::ssize(problem.counts), problem.unique ? 1 : 0,
                  problem.rows, slice_bytes % kSectorBytes == 0 ? 1 : 0});
  }

  static Algorithm classic(const Problem& /*problem*/) { return Algorithm::Gather; }

  static stitch::Stitch describe(const Problem& problem, const Buffers& buffers, Execution& execution) {
    const std::int64_t slice_bytes = problem.slice_size * size_of(problem.dtype);
    CommonAlignment alignment;
    alignment.include(slice_bytes);
    alignment.include(buffers.output);
    for (std::size_t i = 0; i < buffers.inputs.size(); ++i) {
      if (problem.counts[i] > 0) alignment.include(buffers.inputs[i].data);
    }

    const auto next = [&, index = std::size_t{0}, first = std::int64_t{0}]() mutable {
      while (index < problem.counts.size() && problem.counts[index] == 0) ++index;
      if (index == problem.counts.size()) return stitch::Input{{}, nullptr, first};
      const StitchInput& given = buffers.inputs[index];
      const stitch::Input input{{given.indices, given.index_dtype == DType::Int64},
                                static_cast<const std::byte*>(given.data),
                                first};
      first += problem.counts[index++];
      return input;
    };
    const std::int64_t filled = std::count_if(problem.counts.begin(), problem.counts.end(),
                                              [](std::int64_t count) { return count > 0; });
    return {make_range_table<stitch::Input>(filled, RangeTable<stitch::Input>::kMaxInline, next, execution),
            slice_count(problem),
            problem.rows,
            slice_bytes,
            static_cast<std::byte*>(buffers.output),
            buffers.status,
            alignment.bytes(),
            reinterpret_cast<std::uint64_t*>(buffers.highest_index)};
  }

  static Status run(Algorithm algorithm, const Problem& problem, const Buffers& buffers, const Policy& policy,
                    Execution& execution) {
    if (algorithm == Algorithm::Scatter && !problem.unique)
      return unsupported("scatter needs the promise `unique`");
    const stitch::Stitch job = describe(problem, buffers, execution);
    const bool wide_table = job.slices > policy.max_narrow_count;
    if (problem.slice_size == 0) {
      stitch::check_indices(job, execution);
    } else if (algorithm == Algorithm::Scatter) {
      if (job.highest_index != nullptr) stitch::check_indices(job, execution);
      if (!stitch::try_windows(job, policy.min_windowed_rows, execution)) stitch::scatter(job, execution);
    } else if (algorithm == Algorithm::Gather) {
      stitch::gather(job, size_of(problem.dtype), wide_table, execution);
    } else {
      stitch::wide_gather(job, wide_table, execution);
    }
    return {};
  }
};

}  // namespace

std::int64_t feature_of(const DynamicStitchProblem& problem, DynamicStitchFeature feature) {
  return DynamicStitch::feature(problem, feature);
}

Plan<DynamicStitchAlgorithm> plan_dynamic_stitch(const DynamicStitchProblem& problem,
                                                 DynamicStitchAlgorithm algorithm,
                                                 const DynamicStitchPolicy& policy) {
  return Dispatch<DynamicStitch>::plan(problem, algorithm, policy);
}

Status dynamic_stitch(const DynamicStitchProblem& problem, const DynamicStitchBuffers& buffers,
                      Workspace workspace, Stream stream, DynamicStitchAlgorithm algorithm,
                      const DynamicStitchPolicy& policy) {
  return Dispatch<DynamicStitch>::call(problem, buffers, workspace, stream, algorithm, policy);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
