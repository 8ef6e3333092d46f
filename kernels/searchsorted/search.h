// The search that searchsorted and bucketize both come down to, and its algorithms.
#pragma once

#include <lockstep/searchsorted.h>

#include "kernels/common/arguments.h"
#include "kernels/common/execution.h"
#include "kernels/common/index_array.h"
#include "kernels/common/ordered_key.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

/// The most that the policy's max_stretch may be.
inline constexpr unsigned kMaxStretch = 4096;

/// Every algorithm counts the entries whose key is at most a probe. For the left side the probe is the
/// query's key less one.
struct Search {
  const void* tables = nullptr;
  const void* queries = nullptr;
  IndexOutput positions{};
  int element_bytes = 0;
  KeyCodec codec{};  ///< Always ascending.
  std::int64_t table_count = 0;
  std::int64_t table_size = 0;
  std::int64_t queries_per_table = 0;
  bool left = false;
  /// If not null, how many entries at the start of the one table count, as an earlier kernel found.
  const std::int64_t* usable_size = nullptr;

  [[nodiscard]] SIMT_DEVICE std::int64_t size() const {
    return usable_size != nullptr ? *usable_size : table_size;
  }

  /// The positions from that of `query` up to the next cache line.
  [[nodiscard]] SIMT_DEVICE unsigned positions_to_line(std::int64_t query) const {
    const unsigned width = positions.wide ? 8 : 4;
    const auto address =
        reinterpret_cast<std::uintptr_t>(positions.data) + static_cast<std::uintptr_t>(query) * width;
    return static_cast<unsigned>(-address % 128) / width;
  }

  template <class Bits>
  [[nodiscard]] SIMT_DEVICE KeyOf<Bits> entry(std::int64_t position) const {
    return codec.encode_ascending(static_cast<const Bits*>(tables)[position]);
  }

  /// Searches `size` entries, from `first` on, in global memory.
  template <class Bits, class Index>
  [[nodiscard]] SIMT_DEVICE Index count_at_most(KeyOf<Bits> probe, Index size, std::int64_t first = 0) const {
    return partition_point(Index{0}, size, [&](Index i) { return entry<Bits>(first + i) <= probe; });
  }
};

Status check_policy(const SearchPolicy& policy);
std::int64_t feature_of(const Search& search, DType dtype, SearchFeature feature);
Status run(SearchAlgorithm algorithm, const Search& search, const SearchPolicy& policy, Execution& execution);

void binary(const Search& search, Execution& execution);
Status binary_shared(const Search& search, Execution& execution);
Status batched(const Search& search, Execution& execution);
Status cells(const Search& search, Execution& execution);
Status teams(const Search& search, Execution& execution);
Status sampled(const Search& search, Execution& execution);
Status guided(const Search& search, const SearchPolicy& policy, Execution& execution);

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
