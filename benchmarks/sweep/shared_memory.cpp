// The suite `shared-memory`: tables, part counts and heaps on each side of 16 KiB, 48 KB and the card's own
// limit, in shared memory and in global memory.
#include <fmt/core.h>

#include <set>

#include "benchmarks/sweep/line.h"
#include "benchmarks/sweep/suites.h"

namespace lockstep::benchmarks {
namespace {

constexpr std::int64_t kClassicBytes = 16384;
constexpr std::int64_t kBytesWithoutOptIn = 49152;
constexpr std::int64_t kOffsetBytes = 8;
/// The least that a heap needs is two heaps of a 4-byte key and an index.
constexpr std::int64_t kHeapBytesPerK = 16;

/// Counts of items that lie on each side of every threshold, and between them.
Sizes counts_across_thresholds(std::int64_t item_bytes, const SuiteContext& context) {
  const std::int64_t limit = context.device.max_shared_bytes;
  std::set<std::int64_t> counts;
  for (const std::int64_t threshold : {kClassicBytes, kBytesWithoutOptIn, limit}) {
    counts.insert({threshold / item_bytes - 1, threshold / item_bytes + 1});
    if (!context.emulated()) counts.insert({threshold / item_bytes - 2, threshold / item_bytes});
  }
  if (context.emulated()) return {counts.begin(), counts.end()};
  for (const std::int64_t bytes : geometric(64, 2 * limit, 2)) {
    counts.insert(bytes / item_bytes);
    if (bytes >= kClassicBytes / 2) counts.insert(bytes * 3 / 2 / item_bytes);
  }
  return {counts.begin(), counts.end()};
}

/// `binary_shared` against `binary`. Copying the table pays only if enough queries follow.
void add_tables(std::vector<Workload>& workloads, const SuiteContext& context) {
  for (const std::int64_t queries : context.emulated() ? Sizes{1024} : Sizes{1 << 14, 1 << 19, 1 << 23}) {
    Line{"searchsorted", "float32", fmt::format("queries={}", queries), "table"}.add_to(
        workloads, counts_across_thresholds(4, context));
    Line{"bucketize", "float32", fmt::format("count={}", queries), "boundaries"}.add_to(
        workloads, counts_across_thresholds(4, context));
    if (queries != 1 << 23) continue;
    Line{"searchsorted", "int64", fmt::format("queries={}", queries), "table"}.add_to(
        workloads, counts_across_thresholds(8, context));
  }
}

/// `variable` with its running widths always in global memory, and always in shared memory where they fit.
void add_parts(std::vector<Workload>& workloads, const SuiteContext& context) {
  const Sizes counts = counts_across_thresholds(kOffsetBytes, context);
  for (const char* op : {"concat", "split_v"}) {
    for (const std::int64_t rows : context.emulated() ? Sizes{1} : Sizes{4, 128}) {
      const std::string words =
          fmt::format("rows={} min_width=1 max_width={}", rows, context.emulated() ? 2 : 16);
      if (!context.emulated()) Line{op, "float32", words, "parts"}.add_to(workloads, counts);
      for (const std::int64_t bytes : {std::int64_t{0}, context.device.max_shared_bytes + 1}) {
        Line{op, "float32", fmt::format("{} policy.shared_offset_bytes={}", words, bytes), "parts",
             "variable"}
            .add_to(workloads, counts);
      }
    }
  }
}

/// `heap` with each allowance of shared memory, against the algorithms that keep no heap.
void add_heaps(std::vector<Workload>& workloads, const SuiteContext& context) {
  Sizes ks = counts_across_thresholds(kHeapBytesPerK, context);
  ks.insert(ks.begin(), {1, 2});
  const std::int64_t cols = 16384;
  for (const std::int64_t rows : context.emulated() ? Sizes{1} : Sizes{16, 512}) {
    const std::string words = fmt::format("rows={} cols={}", rows, cols);
    if (!context.emulated()) Line{"topk", "float32", words, "k"}.add_to(workloads, ks, 1, cols);
    for (const std::int64_t bytes : {kClassicBytes, kBytesWithoutOptIn, context.device.max_shared_bytes}) {
      Line{"topk", "float32", fmt::format("{} policy.heap_shared_bytes={}", words, bytes), "k", "heap"}
          .add_to(workloads, ks, 1, std::min(cols, bytes / kHeapBytesPerK + 1));
    }
  }
}

}  // namespace

std::vector<Workload> shared_memory_suite(const SuiteContext& context) {
  std::vector<Workload> workloads;
  add_tables(workloads, context);
  add_parts(workloads, context);
  add_heaps(workloads, context);
  return workloads;
}

}  // namespace lockstep::benchmarks
