// Sorts slices into partitions by their ids, keeping their order within each.
#pragma once

#include <lockstep/call.h>
#include <lockstep/dtype.h>
#include <lockstep/names.h>
#include <lockstep/policy.h>

#include <array>
#include <cstdint>

namespace lockstep {

struct DynamicPartitionProblem {
  DType dtype = DType::Float32;
  std::int64_t count = 0;           ///< Ids, and so slices.
  std::int64_t slice_size = 1;      ///< Elements in a slice.
  std::int64_t num_partitions = 1;  ///< From 1 to 2^31 - 1.
  DType id_dtype = DType::Int32;
};

struct DynamicPartitionBuffers {
  const void* data = nullptr;
  const void* ids = nullptr;
  void* output = nullptr;  ///< As large as the data: the partitions, one after another.
  /// num_partitions + 1 of them. Partition p is the slices [offsets[p], offsets[p + 1]) of the output.
  std::int64_t* offsets = nullptr;
  DeviceStatus* status = nullptr;  ///< May be null. Set to BadPartitionId for an id out of range.
};

enum class DynamicPartitionAlgorithm : std::int32_t {
  Auto,
  Classic,   ///< Always Sort.
  Sort,      ///< Classic: a radix sort of the ids, then a gather. It has no limits.
  Counting,  ///< A stable counting split, for up to 2048 partitions, or any number for scalars.
};

enum class DynamicPartitionFeature : std::int32_t { Count, Bytes, SliceBytes, Partitions };

template <>
struct Names<DynamicPartitionAlgorithm> {
  static constexpr std::array kAll{"auto", "classic", "sort", "counting"};
};

template <>
struct Names<DynamicPartitionFeature> {
  static constexpr std::array kAll{"count", "bytes", "slice_bytes", "partitions"};
};

struct DynamicPartitionPolicy : Policy<DynamicPartitionAlgorithm, DynamicPartitionFeature> {
  /// The most ids whose positions are held in 32 bits: 0 to 2^32 - 1.
  std::int64_t max_narrow_count = 0xffffffff;
};

inline namespace LOCKSTEP_TARGET {

const DynamicPartitionPolicy& default_dynamic_partition_policy();
std::int64_t feature_of(const DynamicPartitionProblem& problem, DynamicPartitionFeature feature);

Plan<DynamicPartitionAlgorithm> plan_dynamic_partition(
    const DynamicPartitionProblem& problem,
    DynamicPartitionAlgorithm algorithm = DynamicPartitionAlgorithm::Auto,
    const DynamicPartitionPolicy& policy = default_dynamic_partition_policy());

Status dynamic_partition(const DynamicPartitionProblem& problem, const DynamicPartitionBuffers& buffers,
                         Workspace workspace, Stream stream,
                         DynamicPartitionAlgorithm algorithm = DynamicPartitionAlgorithm::Auto,
                         const DynamicPartitionPolicy& policy = default_dynamic_partition_policy());

}  // namespace LOCKSTEP_TARGET
}  // namespace lockstep
