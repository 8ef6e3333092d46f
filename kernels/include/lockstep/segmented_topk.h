// Top-k within each segment of an array, in the order that topk.h describes.
//
// Indices count from the segment's start. A segment shorter than k leaves spare slots, which come last and
// hold index -1 and value 0. Segments may lie in any order, with gaps between them, and may overlap.
#pragma once

#include <lockstep/topk.h>

namespace lockstep {

struct SegmentedTopkProblem {
  DType dtype = DType::Float32;  ///< Any ordered type.
  std::int64_t size = 0;         ///< Elements in the array.
  std::int64_t segments = 0;     ///< Fewer than 2^31.
  std::int64_t k = 0;
  bool largest = true;
  bool sorted = true;
  DType index_dtype = DType::Int32;
  /// The length that no segment is expected to pass, such as the pitch of padded rows; `size` if absent. It
  /// affects speed alone: with it, few segments can take one launch, and a longer one may then be slow.
  std::optional<std::int64_t> longest = std::nullopt;
};

struct SegmentedTopkBuffers {
  const void* input = nullptr;
  /// Segment i is [begins[i * offset_stride], ends[i * offset_stride]). For CSR offsets, ends = begins + 1.
  const std::int64_t* begins = nullptr;
  const std::int64_t* ends = nullptr;
  void* values = nullptr;   ///< [segments, k] of dtype, or null for the indices alone.
  void* indices = nullptr;  ///< [segments, k] of index_dtype.
  /// May be null. Set to BadOffsets, or to SegmentTooLong where int32 cannot index a segment.
  DeviceStatus* status = nullptr;
  std::int64_t offset_stride = 1;
};

enum class SegmentedTopkAlgorithm : std::int32_t {
  Auto,
  Classic,  ///< Always Sort.
  Sort,     ///< Classic: a segmented radix sort, then a slice.
  Binned,   ///< Bins the segments by length on the device, and gives each bin the top-k kernel that suits it.
  Cluster,  ///< Decoding: up to a few hundred segments of floats in one launch, a cluster of blocks each.
};

enum class SegmentedTopkFeature : std::int32_t {
  Size,
  Segments,
  MeanLength,
  K,
  ElementBytes,
  Floating,
  Sorted,
  Longest
};

template <>
struct Names<SegmentedTopkAlgorithm> {
  static constexpr std::array kAll{"auto", "classic", "sort", "binned", "cluster"};
};

template <>
struct Names<SegmentedTopkFeature> {
  static constexpr std::array kAll{"size",          "segments", "mean_length", "k",
                                   "element_bytes", "floating", "sorted",      "longest"};
};

struct SegmentedTopkPolicy : Policy<SegmentedTopkAlgorithm, SegmentedTopkFeature>, SelectionTuning {
  /// Binned shares a segment among blocks if it is longer than this, and long for the array: 1 to 2^20.
  std::int64_t min_split_length = 32768;
};

inline namespace LOCKSTEP_TARGET {

const SegmentedTopkPolicy& default_segmented_topk_policy();
std::int64_t feature_of(const SegmentedTopkProblem& problem, SegmentedTopkFeature feature);

Plan<SegmentedTopkAlgorithm> plan_segmented_topk(
    const SegmentedTopkProblem& problem, SegmentedTopkAlgorithm algorithm = SegmentedTopkAlgorithm::Auto,
    const SegmentedTopkPolicy& policy = default_segmented_topk_policy());

Status segmented_topk(const SegmentedTopkProblem& problem, const SegmentedTopkBuffers& buffers,
                      Workspace workspace, Stream stream,
                      SegmentedTopkAlgorithm algorithm = SegmentedTopkAlgorithm::Auto,
                      const SegmentedTopkPolicy& policy = default_segmented_topk_policy());

}  // namespace LOCKSTEP_TARGET
}  // namespace lockstep
