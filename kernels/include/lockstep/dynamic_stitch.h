// Interleaves slices from several inputs: output[indices[i]] = data[i].
//
// Where an index repeats, the last input and then the last position wins. Rows that no index names are zero.
#pragma once

#include <lockstep/call.h>
#include <lockstep/dtype.h>
#include <lockstep/names.h>
#include <lockstep/policy.h>

#include <array>
#include <cstdint>
#include <span>

namespace lockstep {

/// The spans here and in the buffers are host memory, and may be freed when the call returns.
struct DynamicStitchProblem {
  DType dtype = DType::Float32;
  std::int64_t rows = 0;                      ///< Slices in the output.
  std::int64_t slice_size = 1;                ///< Elements in a slice.
  std::span<const std::int64_t> counts = {};  ///< Indices, and so slices, in each input.
  /// A promise that every row is named exactly once. If it is broken the output is unspecified, but every
  /// access stays within bounds.
  bool unique = false;
};

struct StitchInput {
  const void* indices = nullptr;
  const void* data = nullptr;
  DType index_dtype = DType::Int32;
};

struct DynamicStitchBuffers {
  std::span<const StitchInput> inputs = {};
  void* output = nullptr;
  DeviceStatus* status = nullptr;  ///< May be null. Set to BadIndex for an index outside [0, rows).
  /// May be null. If there is any index, it gets the highest, in range or not, or a negative one if there is
  /// one. So a caller can guess `rows`, and learn in the same call whether the guess was right.
  std::int64_t* highest_index = nullptr;
};

enum class DynamicStitchAlgorithm : std::int32_t {
  Auto,
  Classic,     ///< Always Gather.
  Gather,      ///< Classic: a thread an output element, through a table of each row's winner.
  WideGather,  ///< The same table, with slices copied in the widest accesses. It has no limits.
  Scatter,     ///< Straight to the output, without a table. Needs `unique`.
};

enum class DynamicStitchFeature : std::int32_t {
  Bytes,
  SliceBytes,
  Inputs,
  Unique,
  Rows,
  WholeSectors,  ///< 1 if a slice is a multiple of 32 bytes, so that no two share a sector of memory.
};

template <>
struct Names<DynamicStitchAlgorithm> {
  static constexpr std::array kAll{"auto", "classic", "gather", "wide_gather", "scatter"};
};

template <>
struct Names<DynamicStitchFeature> {
  static constexpr std::array kAll{"bytes", "slice_bytes", "inputs", "unique", "rows", "whole_sectors"};
};

struct DynamicStitchPolicy : Policy<DynamicStitchAlgorithm, DynamicStitchFeature> {
  /// The most indices for which the table of winners has 32-bit entries: 0 to 2^32 - 1.
  std::int64_t max_narrow_count = 0xffffffff;
  /// From this many rows on, Scatter brings slices of up to 8 bytes together in shared memory: at least 0.
  std::int64_t min_windowed_rows = std::int64_t{1} << 22;
};

inline namespace LOCKSTEP_TARGET {

const DynamicStitchPolicy& default_dynamic_stitch_policy();
std::int64_t feature_of(const DynamicStitchProblem& problem, DynamicStitchFeature feature);

Plan<DynamicStitchAlgorithm> plan_dynamic_stitch(
    const DynamicStitchProblem& problem, DynamicStitchAlgorithm algorithm = DynamicStitchAlgorithm::Auto,
    const DynamicStitchPolicy& policy = default_dynamic_stitch_policy());

Status dynamic_stitch(const DynamicStitchProblem& problem, const DynamicStitchBuffers& buffers,
                      Workspace workspace, Stream stream,
                      DynamicStitchAlgorithm algorithm = DynamicStitchAlgorithm::Auto,
                      const DynamicStitchPolicy& policy = default_dynamic_stitch_policy());

}  // namespace LOCKSTEP_TARGET
}  // namespace lockstep
