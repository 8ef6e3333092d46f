// Classic `binary` and `binary_shared`: a thread a query, and a plain binary search of the table in global or
// in shared memory. They need no set-up, so they win where the queries are few.
#include "kernels/common/divisor.h"
#include "kernels/searchsorted/query_tile.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kSharedThreads = 1024;

template <class Bits>
struct BinaryKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  Search search;
  Divisor<std::uint64_t> queries_per_table;

  SIMT_DEVICE void run() const {
    const std::int64_t total = search.table_count * search.queries_per_table;
    const std::int64_t size = search.size();
    for (auto first = std::int64_t{simt::block_index()} * kThreads; first < total;
         first += simt::grid_thread_count()) {
      const auto query = static_cast<std::uint64_t>(min_of(first + simt::thread_index(), total - 1));
      const auto table = static_cast<std::int64_t>(queries_per_table.divide(query).quotient);
      QueryTile<Bits, kThreads, 1>(search, first, total).answer_each(search, [&](KeyOf<Bits> probe) {
        const std::int64_t begin = table * search.table_size;
        if (size > UINT32_MAX) return search.count_at_most<Bits>(probe, size, begin);
        return std::int64_t{search.count_at_most<Bits>(probe, static_cast<std::uint32_t>(size), begin)};
      });
    }
  }
};

template <class Bits>
struct BinarySharedKernel {
  static constexpr unsigned kMaxThreads = kSharedThreads;
  Search search;
  std::int64_t parts;

  SIMT_DEVICE void run() const {
    auto* keys = simt::shared_memory<KeyOf<Bits>>();
    const auto size = static_cast<unsigned>(search.size());
    for (std::int64_t task = simt::block_index(); task < search.table_count * parts;
         task += simt::grid_size()) {
      const std::int64_t table = task / parts;
      for (unsigned i = simt::thread_index(); i < size; i += simt::block_size())
        keys[i] = search.entry<Bits>(table * search.table_size + i);
      simt::sync_block();
      const std::int64_t end = (table + 1) * search.queries_per_table;
      for (auto first = table * search.queries_per_table + task % parts * kSharedThreads; first < end;
           first += parts * kSharedThreads) {
        QueryTile<Bits, kSharedThreads, 1>(search, first, end).answer_each(search, [&](KeyOf<Bits> probe) {
          return partition_point(0U, size, [&](unsigned i) { return keys[i] <= probe; });
        });
      }
      simt::sync_block();
    }
  }
};

}  // namespace

void binary(const Search& search, Execution& execution) {
  const Divisor queries_per_table(static_cast<std::uint64_t>(search.queries_per_table));
  with_unsigned(search.element_bytes, [&]<class Bits>(Bits) {
    execution.launch(execution.looping_grid(search.table_count * search.queries_per_table, kThreads),
                     BinaryKernel<Bits>{search, queries_per_table});
  });
}

Status binary_shared(const Search& search, Execution& execution) {
  const simt::Device& device = execution.device();
  return with_unsigned(search.element_bytes, [&]<class Bits>(Bits) {
    const std::size_t bytes = static_cast<std::size_t>(search.table_size) * sizeof(KeyOf<Bits>);
    if (bytes > device.max_shared_bytes)
      return unsupported("binary_shared needs the table to fit in shared memory");
    const std::int64_t parts =
        blocks_per_table(search, kSharedThreads, resident_blocks(bytes, 2, device), device);
    // A smaller block still covers its table's one tile of queries.
    const unsigned threads = power_of_two_within(max_of(search.queries_per_table, search.table_size / 4),
                                                 simt::kWarpSize, kSharedThreads);
    execution.launch({min_of(search.table_count * parts, simt::kMaxGridSize), threads, bytes},
                     BinarySharedKernel<Bits>{search, parts});
    return Status{};
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
