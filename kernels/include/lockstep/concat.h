// Joins row-major tensors along one axis.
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
struct ConcatProblem {
  DType dtype = DType::Float32;
  std::span<const std::int64_t> shape = {};  ///< Of the whole. Parts have it too, but for the axis.
  std::int64_t axis = 0;                     ///< Negative counts from the last.
  std::span<const std::int64_t> sizes = {};  ///< Of each part along the axis. They add up to the whole's.
};

struct ConcatBuffers {
  std::span<const void* const> parts = {};
  void* whole = nullptr;
};

/// Shared with split_v.
enum class PartsAlgorithm : std::int32_t {
  Auto,
  Classic,   ///< Fixed if all parts are equally wide, otherwise Variable.
  Fixed,     ///< Classic: a thread an element, its part found by division. Equal widths only.
  Variable,  ///< Classic: a binary search of the running widths, then a linear walk.
  Wide,      ///< Equal tiles of the whole, in the widest accesses that all parts allow. It has no limits.
  Staged,    ///< Narrow parts: tiles of 32 rows pass through shared memory, so both sides coalesce.
};

/// A row is one position on the axes before `axis`. A unit is the widest access, up to 16 bytes, that every
/// part's width allows.
enum class PartsFeature : std::int32_t {
  Rows,
  Parts,
  Bytes,
  MeanPartRowBytes,
  EqualWidths,
  ElementBytes,
  WholeRowBytes,
  UnitBytes,
  Units,
  Pieces  ///< rows * parts
};

template <>
struct Names<PartsAlgorithm> {
  static constexpr std::array kAll{"auto", "classic", "fixed", "variable", "wide", "staged"};
};

template <>
struct Names<PartsFeature> {
  static constexpr std::array kAll{"rows",         "parts",         "bytes",           "mean_part_row_bytes",
                                   "equal_widths", "element_bytes", "whole_row_bytes", "unit_bytes",
                                   "units",        "pieces"};
};

struct PartsPolicy : Policy<PartsAlgorithm, PartsFeature> {
  /// Variable copies the running widths to shared memory if they take fewer bytes than this.
  std::int64_t shared_offset_bytes = 16384;
  /// Wide gives each thread a single unit while there are at most this many for each multiprocessor: 0 to
  /// 2^20. It also scales the jobs that are small enough for each part to get blocks of its own.
  std::int64_t max_single_units = 4096;
};

inline namespace LOCKSTEP_TARGET {

const PartsPolicy& default_concat_policy();
std::int64_t feature_of(const ConcatProblem& problem, PartsFeature feature);

Plan<PartsAlgorithm> plan_concat(const ConcatProblem& problem,
                                 PartsAlgorithm algorithm = PartsAlgorithm::Auto,
                                 const PartsPolicy& policy = default_concat_policy());

Status concat(const ConcatProblem& problem, const ConcatBuffers& buffers, Workspace workspace, Stream stream,
              PartsAlgorithm algorithm = PartsAlgorithm::Auto,
              const PartsPolicy& policy = default_concat_policy());

}  // namespace LOCKSTEP_TARGET
}  // namespace lockstep
