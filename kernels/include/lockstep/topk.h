// The k largest or smallest elements of each row, and where they are.
//
// Numbers compare as numbers, so -0 equals +0. Every NaN equals every other and is above +inf. Among equals
// the lower index wins. Values come back bit for bit. Every algorithm gives the same result; without
// `sorted` that means the same (value, index) pairs in any order.
#pragma once

#include <lockstep/call.h>
#include <lockstep/dtype.h>
#include <lockstep/names.h>
#include <lockstep/policy.h>

#include <array>
#include <cstdint>
#include <optional>

namespace lockstep {

struct TopkProblem {
  DType dtype = DType::Float32;  ///< Any ordered type.
  std::int64_t rows = 1;
  std::int64_t cols = 0;
  std::int64_t k = 0;  ///< From 0 to cols.
  bool largest = true;
  bool sorted = true;
  DType index_dtype = DType::Int32;
  /// Elements from the start of one input row to the next; cols if absent. Rows may overlap.
  std::optional<std::int64_t> row_stride = std::nullopt;
  /// Whether the call may bring `lengths` or `ks`, of which `cols` and `k` are then the bounds. A row with
  /// fewer than k winners leaves spare slots, which come last and hold index -1 and value 0.
  bool ragged = false;
};

struct TopkBuffers {
  const void* input = nullptr;
  void* values = nullptr;   ///< [rows, k] of dtype, or null for the indices alone.
  void* indices = nullptr;  ///< [rows, k] of index_dtype.
  /// Null, or [rows] on the device: how much of each row is read. Clamped to [0, cols].
  const std::int32_t* lengths = nullptr;
  /// Null, or [rows] on the device: each row's own k. Clamped to [0, k].
  const std::int32_t* ks = nullptr;
};

enum class TopkAlgorithm : std::int32_t {
  Auto,         ///< What the policy says, passing over rules that need an outsize workspace.
  Classic,      ///< Sort if cols <= 1000, k = cols or k >= 100; otherwise Heap.
  Heap,         ///< Classic: a k-heap a thread, merged by one thread.
  Sort,         ///< Classic: a segmented radix sort of every row, then a slice.
  Warp,         ///< Short rows: a warp or part of one a row, in registers.
  Network,      ///< Short rows, large k: the same lanes sort the whole row with a bitonic network.
  Maxima,       ///< Long rows, small k: rank groups by their maxima, then search the best groups.
  MaximaSplit,  ///< Maxima for few rows: the whole device finds the groups' maxima.
  Filter,       ///< Large k: keep what beats a sampled threshold in shared memory, then select.
  FilterSplit,  ///< Filter for few rows or huge k, across the whole device. It has no limits.
  Cluster,      ///< Decoding: up to a few hundred rows of floats in one launch, a cluster of blocks each.
  Radix,        ///< Long rows, k a large part of them: a radix sort of every row across the whole device.
};

enum class TopkFeature : std::int32_t {
  Rows,
  Cols,
  K,
  ColsPerK,
  Elements,
  ElementBytes,
  Floating,
  Sorted,
  Winners,
  RowBytes,
  RowBytesPerK,
  Losers  ///< Of one row: cols - k.
};

template <>
struct Names<TopkAlgorithm> {
  static constexpr std::array kAll{"auto",   "classic",      "heap",   "sort",         "warp",    "network",
                                   "maxima", "maxima_split", "filter", "filter_split", "cluster", "radix"};
};

template <>
struct Names<TopkFeature> {
  static constexpr std::array kAll{
      "rows",     "cols",   "k",       "cols_per_k", "elements",        "element_bytes",
      "floating", "sorted", "winners", "row_bytes",  "row_bytes_per_k", "losers"};
};

/// Thresholds of the selection kernels that top-k and segmented top-k share.
struct SelectionTuning {
  /// The most elements of a row that are sampled for a threshold: 1 to 8192.
  std::int64_t max_sample = 8192;
  /// Scales the safety margin around a sampled threshold: 0 to 400. Less makes the exact fallback more
  /// frequent.
  std::int64_t margin_percent = 100;
  /// The most winners that one block sorts: 1 to 9216. More are merged in global memory.
  std::int64_t max_block_sort = 9216;
  /// The longest row whose positions are held in 32 bits: 0 to 2^31.
  std::int64_t max_narrow_cols = std::int64_t{1} << 31;
  /// Up to this many short rows a multiprocessor, each gets a whole warp: 0 to 1024.
  std::int64_t spare_warps = 24;
  /// Cluster leaves a row of up to this many elements to one block: 0 to 2^20.
  std::int64_t max_lone_length = 16384;
  /// Cluster gives a longer row a block for every so many elements, as far as the device allows: at least 1.
  std::int64_t min_member_length = 5120;
  /// A block of Cluster whose elements outnumber k vectors by more than this first drops all but its k best
  /// groups: 0 to 2^20.
  std::int64_t max_surplus = 20480;
};

struct TopkPolicy : Policy<TopkAlgorithm, TopkFeature>, SelectionTuning {
  /// Shared memory for the heaps of one block of Heap.
  std::int64_t heap_shared_bytes = 49152;
};

inline namespace LOCKSTEP_TARGET {

const TopkPolicy& default_topk_policy();
std::int64_t feature_of(const TopkProblem& problem, TopkFeature feature);

/// Checks the problem, says whether `algorithm` supports it, and sizes the workspace.
Plan<TopkAlgorithm> plan_topk(const TopkProblem& problem, TopkAlgorithm algorithm = TopkAlgorithm::Auto,
                              const TopkPolicy& policy = default_topk_policy());

Status topk(const TopkProblem& problem, const TopkBuffers& buffers, Workspace workspace, Stream stream,
            TopkAlgorithm algorithm = TopkAlgorithm::Auto, const TopkPolicy& policy = default_topk_policy());

}  // namespace LOCKSTEP_TARGET
}  // namespace lockstep
