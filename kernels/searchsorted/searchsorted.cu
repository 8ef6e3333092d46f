// Searchsorted's entry points, and the choice of algorithm that bucketize shares.
#include "kernels/common/dispatch.h"
#include "kernels/searchsorted/search.h"

namespace lockstep::inline LOCKSTEP_TARGET {
namespace {

struct Searchsorted {
  using Problem = SearchsortedProblem;
  using Buffers = SearchsortedBuffers;
  using Algorithm = SearchAlgorithm;
  using Policy = SearchPolicy;
  static constexpr Algorithm kUnlimited = Algorithm::Binary;
  static constexpr auto kBuiltIn = default_searchsorted_policy;
  static constexpr std::array kWorkFeatures{SearchFeature::Queries};

  static Status check(const Problem& problem, const Policy& policy) {
    return first_failure(
        {check_ordered(problem.dtype), check_shape({problem.tables, problem.table_size}),
         check_shape({problem.tables, problem.queries_per_table}),
         require(problem.side == Side::Left || problem.side == Side::Right, "side is not a Side"),
         check_index_dtype(problem.index_dtype, problem.table_size), search::check_policy(policy)});
  }

  static Status check(const Problem& problem, const Buffers& buffers) {
    return first_failure({check_pointer(buffers.tables, problem.table_size, problem.dtype),
                          check_pointer(buffers.queries, problem.queries_per_table, problem.dtype),
                          check_pointer(buffers.positions, problem.queries_per_table, problem.index_dtype)});
  }

  static bool is_empty(const Problem& problem) {
    return problem.tables == 0 || problem.queries_per_table == 0;
  }

  static search::Search describe(const Problem& problem, const Buffers& buffers) {
    return {.tables = buffers.tables,
            .queries = buffers.queries,
            .positions = {buffers.positions, problem.index_dtype == DType::Int64},
            .element_bytes = size_of(problem.dtype),
            .codec = KeyCodec(problem.dtype, true),
            .table_count = problem.tables,
            .table_size = problem.table_size,
            .queries_per_table = problem.queries_per_table,
            .left = problem.side == Side::Left};
  }

  static std::int64_t feature(const Problem& problem, SearchFeature feature) {
    return search::feature_of(describe(problem, {}), problem.dtype, feature);
  }

  static Algorithm classic(const Problem& /*problem*/) { return Algorithm::Binary; }

  static Status run(Algorithm algorithm, const Problem& problem, const Buffers& buffers, const Policy& policy,
                    Execution& execution) {
    return search::run(algorithm, describe(problem, buffers), policy, execution);
  }
};

}  // namespace

Status search::check_policy(const SearchPolicy& policy) {
  return first_failure(
      {require(is_within(policy.max_stretch, 1, kMaxStretch), "the policy's max_stretch must be 1 to 4096"),
       require(is_within(policy.grain_bytes, 8, 1 << 20), "the policy's grain_bytes must be 8 to 2^20"),
       require(policy.min_regrouped_bytes >= 0, "the policy's min_regrouped_bytes is negative")});
}

std::int64_t search::feature_of(const Search& search, DType dtype, SearchFeature feature) {
  return feature_at(feature,
                    {search.table_count, search.table_size, search.queries_per_table,
                     search.table_count * search.queries_per_table,
                     search.queries_per_table * 1024 / max_of<std::int64_t>(search.table_size, 1),
                     search.element_bytes, is_float(dtype) ? 1 : 0, search.table_count * search.table_size,
                     search.table_size * max_of(search.element_bytes, 4)});
}

Status search::run(SearchAlgorithm algorithm, const Search& search, const SearchPolicy& policy,
                   Execution& execution) {
  switch (algorithm) {
    case SearchAlgorithm::BinaryShared:
      return binary_shared(search, execution);
    case SearchAlgorithm::Batched:
      return batched(search, execution);
    case SearchAlgorithm::Cells:
      return cells(search, execution);
    case SearchAlgorithm::Guided:
      return guided(search, policy, execution);
    case SearchAlgorithm::Teams:
      return teams(search, execution);
    case SearchAlgorithm::Sampled:
      return sampled(search, execution);
    default:
      binary(search, execution);
      return {};
  }
}

std::int64_t feature_of(const SearchsortedProblem& problem, SearchFeature feature) {
  return Searchsorted::feature(problem, feature);
}

Plan<SearchAlgorithm> plan_searchsorted(const SearchsortedProblem& problem, SearchAlgorithm algorithm,
                                        const SearchPolicy& policy) {
  return Dispatch<Searchsorted>::plan(problem, algorithm, policy);
}

Status searchsorted(const SearchsortedProblem& problem, const SearchsortedBuffers& buffers,
                    Workspace workspace, Stream stream, SearchAlgorithm algorithm,
                    const SearchPolicy& policy) {
  return Dispatch<Searchsorted>::call(problem, buffers, workspace, stream, algorithm, policy);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
