// Where each query would go in a sorted table, in the order that topk.h describes.
//
// If a table is not sorted the positions are unspecified, but lie between 0 and its size.
#pragma once

#include <lockstep/call.h>
#include <lockstep/dtype.h>
#include <lockstep/names.h>
#include <lockstep/policy.h>

#include <array>
#include <cstdint>

namespace lockstep {

enum class Side : std::int32_t {
  Left,   ///< The number of entries below the query.
  Right,  ///< The number of entries that are not above it.
};

struct SearchsortedProblem {
  DType dtype = DType::Float32;  ///< Of tables and queries. Any ordered type.
  std::int64_t tables = 1;
  std::int64_t table_size = 0;
  std::int64_t queries_per_table = 0;
  Side side = Side::Left;
  DType index_dtype = DType::Int32;
};

struct SearchsortedBuffers {
  const void* tables = nullptr;   ///< [tables, table_size]
  const void* queries = nullptr;  ///< [tables, queries_per_table]
  void* positions = nullptr;      ///< Shaped like the queries, of index_dtype.
};

/// Shared with bucketize.
enum class SearchAlgorithm : std::int32_t {
  Auto,
  Classic,       ///< Binary; for bucketize, BinaryShared under 16 KiB of boundaries.
  Binary,        ///< Classic: a thread a query, in global memory. It has no limits.
  BinaryShared,  ///< Classic: the same, with the table copied to shared memory.
  Batched,       ///< Tables in shared memory, several a block if small, searched without branches.
  Cells,         ///< A table in shared memory, with cells that narrow a query to a few entries.
  Guided,        ///< One large table: cells in global memory or, for ordered queries, a stretch a tile.
  Teams,         ///< Few queries: several lanes share each, and probe the table at once.
  Sampled,       ///< Large tables: evenly spaced entries in shared memory narrow a query to a few.
};

enum class SearchFeature : std::int32_t {
  Tables,
  TableSize,
  QueriesPerTable,
  Queries,
  QueriesPer1024Entries,
  ElementBytes,
  Floating,
  Entries,
  TableKeyBytes  ///< In shared memory, where narrow elements take 4 bytes.
};

template <>
struct Names<SearchAlgorithm> {
  static constexpr std::array kAll{"auto",  "classic", "binary", "binary_shared", "batched",
                                   "cells", "guided",  "teams",  "sampled"};
};

template <>
struct Names<SearchFeature> {
  static constexpr std::array kAll{
      "tables",        "table_size", "queries_per_table", "queries",        "queries_per_1024_entries",
      "element_bytes", "floating",   "entries",           "table_key_bytes"};
};

struct SearchPolicy : Policy<SearchAlgorithm, SearchFeature> {
  /// The longest stretch of the table that Guided copies to shared memory for a tile of queries: 1 to 4096.
  std::int64_t max_stretch = 4096;
  /// From a table of this size on, Guided first puts many scattered queries roughly in order. 0 or more.
  std::int64_t min_regrouped_bytes = std::int64_t{1} << 27;
  /// Where a cell spans this many bytes of the table, Guided finds its start only to within as many, and
  /// estimates the rest: 8 to 2^20.
  std::int64_t grain_bytes = 256;
};

inline namespace LOCKSTEP_TARGET {

const SearchPolicy& default_searchsorted_policy();
std::int64_t feature_of(const SearchsortedProblem& problem, SearchFeature feature);

Plan<SearchAlgorithm> plan_searchsorted(const SearchsortedProblem& problem,
                                        SearchAlgorithm algorithm = SearchAlgorithm::Auto,
                                        const SearchPolicy& policy = default_searchsorted_policy());

Status searchsorted(const SearchsortedProblem& problem, const SearchsortedBuffers& buffers,
                    Workspace workspace, Stream stream, SearchAlgorithm algorithm = SearchAlgorithm::Auto,
                    const SearchPolicy& policy = default_searchsorted_policy());

}  // namespace LOCKSTEP_TARGET
}  // namespace lockstep
