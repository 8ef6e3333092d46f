// Bucketize's entry points. Once its boundaries are rounded, it is a search on the right side.
#include <lockstep/bucketize.h>

#include "kernels/bucketize/round_boundaries.h"
#include "kernels/common/dispatch.h"
#include "kernels/searchsorted/search.h"

namespace lockstep::inline LOCKSTEP_TARGET {
namespace {

struct Bucketize {
  using Problem = BucketizeProblem;
  using Buffers = BucketizeBuffers;
  using Algorithm = SearchAlgorithm;
  using Policy = SearchPolicy;
  static constexpr Algorithm kUnlimited = Algorithm::Binary;
  static constexpr auto kBuiltIn = default_bucketize_policy;
  static constexpr std::array kWorkFeatures{SearchFeature::Queries};

  static Status check(const Problem& problem, const Policy& policy) {
    return first_failure({check_ordered(problem.dtype), check_shape({problem.count}),
                          check_shape({problem.boundary_count}),
                          require(problem.boundary_count <= INT32_MAX, "there are 2^31 boundaries or more"),
                          search::check_policy(policy)});
  }

  static Status check(const Problem& problem, const Buffers& buffers) {
    return first_failure({check_pointer(buffers.input, problem.count, problem.dtype),
                          check_pointer(buffers.boundaries, problem.boundary_count, DType::Float32),
                          check_pointer(buffers.buckets, problem.count, DType::Int32)});
  }

  /// Without data the boundaries are still checked.
  static bool is_empty(const Problem& problem) { return problem.count == 0 && problem.boundary_count == 0; }

  static search::Search describe(const Problem& problem, const Buffers& buffers) {
    return {.queries = buffers.input,
            .positions = {buffers.buckets, false},
            .element_bytes = size_of(problem.dtype),
            .codec = KeyCodec(problem.dtype, true),
            .table_count = 1,
            .table_size = problem.boundary_count,
            .queries_per_table = problem.count};
  }

  static std::int64_t feature(const Problem& problem, SearchFeature feature) {
    return search::feature_of(describe(problem, {}), problem.dtype, feature);
  }

  static Algorithm classic(const Problem& problem) {
    return problem.boundary_count * size_of(DType::Float32) < 16384 ? Algorithm::BinaryShared
                                                                    : Algorithm::Binary;
  }

  static Status run(Algorithm algorithm, const Problem& problem, const Buffers& buffers, const Policy& policy,
                    Execution& execution) {
    if (algorithm == Algorithm::Teams) return search::bucketize_by_teams(problem, buffers, execution);
    search::Search search = describe(problem, buffers);
    const bool needs_rounding = problem.dtype != DType::Float32;
    const bool is_signed = is_signed_integer(problem.dtype);
    const double past_highest = std::ldexp(1.0, 8 * search.element_bytes - (is_signed ? 1 : 0));
    auto* usable_size = execution.scratch<std::int64_t>(is_float(problem.dtype) ? 0 : 1);
    search.usable_size = usable_size;
    with_unsigned(search.element_bytes, [&]<class Bits>(Bits) {
      using Kernel = search::RoundBoundariesKernel<Bits>;
      Bits* table = execution.scratch<Bits>(needs_rounding ? problem.boundary_count : 0);
      search.tables = needs_rounding ? static_cast<const void*>(table) : buffers.boundaries;
      execution.launch(
          execution.looping_grid(max_of<std::int64_t>(problem.boundary_count, 1), Kernel::kMaxThreads),
          Kernel{buffers.boundaries, problem.boundary_count, problem.dtype, is_signed ? -past_highest : 0,
                 past_highest, table, usable_size, buffers.status});
    });
    if (problem.count == 0) return {};
    if (!needs_rounding) execution.overlap_next();
    return search::run(algorithm, search, policy, execution);
  }
};

}  // namespace

std::int64_t feature_of(const BucketizeProblem& problem, SearchFeature feature) {
  return Bucketize::feature(problem, feature);
}

Plan<SearchAlgorithm> plan_bucketize(const BucketizeProblem& problem, SearchAlgorithm algorithm,
                                     const SearchPolicy& policy) {
  return Dispatch<Bucketize>::plan(problem, algorithm, policy);
}

Status bucketize(const BucketizeProblem& problem, const BucketizeBuffers& buffers, Workspace workspace,
                 Stream stream, SearchAlgorithm algorithm, const SearchPolicy& policy) {
  return Dispatch<Bucketize>::call(problem, buffers, workspace, stream, algorithm, policy);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
