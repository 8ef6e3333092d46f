// Dynamic partition's entry points.
#include "kernels/common/dispatch.h"
#include "kernels/dynamic_partition/partition.h"

namespace lockstep::inline LOCKSTEP_TARGET {
namespace {

struct DynamicPartition {
  using Problem = DynamicPartitionProblem;
  using Buffers = DynamicPartitionBuffers;
  using Algorithm = DynamicPartitionAlgorithm;
  using Policy = DynamicPartitionPolicy;
  static constexpr Algorithm kUnlimited = Algorithm::Sort;
  static constexpr auto kBuiltIn = default_dynamic_partition_policy;
  static constexpr std::array kWorkFeatures{DynamicPartitionFeature::Count, DynamicPartitionFeature::Bytes};

  static Status check(const Problem& problem, const Policy& policy) {
    return first_failure(
        {check_dtype(problem.dtype), check_shape({problem.count, problem.slice_size}),
         require(is_within(problem.num_partitions, 1, INT32_MAX), "num_partitions must be 1 to 2^31 - 1"),
         require(is_index(problem.id_dtype), "ids must be int32 or int64"),
         check_max_narrow_count(policy.max_narrow_count)});
  }

  static Status check(const Problem& problem, const Buffers& buffers) {
    const std::int64_t elements = problem.count * problem.slice_size;
    return first_failure({check_pointer(buffers.data, elements, problem.dtype),
                          check_pointer(buffers.ids, problem.count, problem.id_dtype),
                          check_pointer(buffers.output, elements, problem.dtype),
                          check_pointer(buffers.offsets, 1, DType::Int64)});
  }

  /// The offsets are always written.
  static bool is_empty(const Problem& /*problem*/) { return false; }

  static std::int64_t feature(const Problem& problem, DynamicPartitionFeature feature) {
    const std::int64_t slice_bytes = problem.slice_size * size_of(problem.dtype);
    return feature_at(feature,
                      {problem.count, problem.count * slice_bytes, slice_bytes, problem.num_partitions});
  }

  static Algorithm classic(const Problem& /*problem*/) { return Algorithm::Sort; }

  static Status run(Algorithm algorithm, const Problem& problem, const Buffers& buffers, const Policy& policy,
                    Execution& execution) {
    if (problem.count == 0) {
      execution.zero(buffers.offsets,
                     static_cast<std::size_t>(problem.num_partitions + 1) * sizeof(std::int64_t));
      return {};
    }
    const partition::Partition job{.data = static_cast<const std::byte*>(buffers.data),
                                   .ids = {buffers.ids, problem.id_dtype == DType::Int64},
                                   .output = static_cast<std::byte*>(buffers.output),
                                   .offsets = buffers.offsets,
                                   .status = buffers.status,
                                   .count = problem.count,
                                   .slice_bytes = problem.slice_size * size_of(problem.dtype),
                                   .partitions = static_cast<std::uint32_t>(problem.num_partitions),
                                   .dtype = problem.dtype,
                                   .wide_positions = problem.count > policy.max_narrow_count};
    if (algorithm == Algorithm::Counting) return partition::counting(job, execution);
    partition::sort(job, execution);
    return {};
  }
};

}  // namespace

std::int64_t feature_of(const DynamicPartitionProblem& problem, DynamicPartitionFeature feature) {
  return DynamicPartition::feature(problem, feature);
}

Plan<DynamicPartitionAlgorithm> plan_dynamic_partition(const DynamicPartitionProblem& problem,
                                                       DynamicPartitionAlgorithm algorithm,
                                                       const DynamicPartitionPolicy& policy) {
  return Dispatch<DynamicPartition>::plan(problem, algorithm, policy);
}

Status dynamic_partition(const DynamicPartitionProblem& problem, const DynamicPartitionBuffers& buffers,
                         Workspace workspace, Stream stream, DynamicPartitionAlgorithm algorithm,
                         const DynamicPartitionPolicy& policy) {
  return Dispatch<DynamicPartition>::call(problem, buffers, workspace, stream, algorithm, policy);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
