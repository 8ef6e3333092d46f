// Where's entry points.
#include <functional>
#include <numeric>

#include "kernels/common/dispatch.h"
#include "kernels/where/mask.h"

namespace lockstep::inline LOCKSTEP_TARGET {
namespace {

struct Where {
  using Problem = WhereProblem;
  using Buffers = WhereBuffers;
  using Algorithm = WhereAlgorithm;
  using Policy = WherePolicy;
  static constexpr Algorithm kUnlimited = Algorithm::LookBack;
  static constexpr auto kBuiltIn = default_where_policy;
  static constexpr std::array kWorkFeatures{WhereFeature::Size};

  static Status check(const Problem& problem, const Policy& policy) {
    return first_failure({check_dtype(problem.dtype),
                          require(problem.shape.size() <= masks::kMaxRank, "the mask has more than 32 axes"),
                          check_shape(problem.shape),
                          require(problem.capacity >= 0, "the capacity is negative"),
                          check_shape({problem.capacity, std::ssize(problem.shape)}),
                          check_max_narrow_count(policy.max_narrow_count)});
  }

  static std::int64_t size(const Problem& problem) {
    return std::reduce(problem.shape.begin(), problem.shape.end(), std::int64_t{1}, std::multiplies{});
  }

  static Status check(const Problem& problem, const Buffers& buffers) {
    return first_failure(
        {check_pointer(buffers.mask, size(problem), problem.dtype),
         check_pointer(buffers.coordinates, problem.capacity * std::ssize(problem.shape), DType::Int64),
         check_pointer(buffers.count, 1, DType::Int64)});
  }

  /// The count is always written.
  static bool is_empty(const Problem& /*problem*/) { return false; }

  static std::int64_t feature(const Problem& problem, WhereFeature feature) {
    return feature_at(feature, {size(problem), std::ssize(problem.shape), size_of(problem.dtype)});
  }

  static Algorithm classic(const Problem& /*problem*/) { return Algorithm::Select; }

  static Status run(Algorithm algorithm, const Problem& problem, const Buffers& buffers, const Policy& policy,
                    Execution& execution) {
    const int word_bytes = alignment_of(problem.dtype);
    const bool has_sign = is_float(problem.dtype) || is_complex(problem.dtype);
    const masks::Mask mask{buffers.mask, size(problem), word_bytes, is_complex(problem.dtype),
                           kAllOnes<std::uint64_t> >> (64 - 8 * word_bytes + (has_sign ? 1 : 0))};
    const masks::Output output{problem.shape, buffers.coordinates, problem.capacity, buffers.count};
    const bool wide_positions = mask.size > policy.max_narrow_count;
    if (mask.size == 0) {
      execution.zero(buffers.count, sizeof(*buffers.count));
    } else if (algorithm == Algorithm::Select) {
      masks::select(mask, output, wide_positions, execution);
    } else {
      masks::look_back(mask, output, wide_positions, execution);
    }
    return {};
  }
};

}  // namespace

std::int64_t feature_of(const WhereProblem& problem, WhereFeature feature) {
  return Where::feature(problem, feature);
}

Plan<WhereAlgorithm> plan_where(const WhereProblem& problem, WhereAlgorithm algorithm,
                                const WherePolicy& policy) {
  return Dispatch<Where>::plan(problem, algorithm, policy);
}

Status where(const WhereProblem& problem, const WhereBuffers& buffers, Workspace workspace, Stream stream,
             WhereAlgorithm algorithm, const WherePolicy& policy) {
  return Dispatch<Where>::call(problem, buffers, workspace, stream, algorithm, policy);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
