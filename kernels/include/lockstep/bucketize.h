// For each value, the number of float32 boundaries that are not above it.
//
// Values and boundaries compare exactly, as real numbers, whatever the dtype. NaN goes to the last bucket.
#pragma once

#include <lockstep/searchsorted.h>

namespace lockstep {

struct BucketizeProblem {
  DType dtype = DType::Float32;  ///< Any ordered type.
  std::int64_t count = 0;
  std::int64_t boundary_count = 0;
};

struct BucketizeBuffers {
  const void* input = nullptr;
  const float* boundaries = nullptr;  ///< In device memory.
  std::int32_t* buckets = nullptr;
  DeviceStatus* status = nullptr;  ///< May be null. Set to BadBoundaries if they descend or hold NaN.
};

inline namespace LOCKSTEP_TARGET {

const SearchPolicy& default_bucketize_policy();
std::int64_t feature_of(const BucketizeProblem& problem, SearchFeature feature);

Plan<SearchAlgorithm> plan_bucketize(const BucketizeProblem& problem,
                                     SearchAlgorithm algorithm = SearchAlgorithm::Auto,
                                     const SearchPolicy& policy = default_bucketize_policy());

Status bucketize(const BucketizeProblem& problem, const BucketizeBuffers& buffers, Workspace workspace,
                 Stream stream, SearchAlgorithm algorithm = SearchAlgorithm::Auto,
                 const SearchPolicy& policy = default_bucketize_policy());

}  // namespace LOCKSTEP_TARGET
}  // namespace lockstep
