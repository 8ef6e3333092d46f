// `sampled`: a block keeps evenly spaced entries of a table in shared memory, as 32-bit digests. They narrow
// a query to the entries between two samples, where it starts from an interpolated guess. It wins on tables
// too large for shared memory, if they are several, or if a sample can take in most of their entries.
#include "kernels/common/divisor.h"
#include "kernels/searchsorted/cell_map.h"
#include "kernels/searchsorted/query_tile.h"
#include "kernels/searchsorted/shared_keys.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {
namespace {

constexpr unsigned kPerThread = 4;

/// Sample i is the digest of entry (i + 1) * stride - 1.
template <class Bits>
class SampledTable {
 public:
  using Key = KeyOf<Bits>;

  SIMT_DEVICE SampledTable(const Search& search, std::int64_t table, std::uint32_t stride)
      : codec_(search.codec),
        entries_(static_cast<const Bits*>(search.tables) + table * search.table_size),
        size_(static_cast<std::uint32_t>(search.size())),
        stride_(stride),
        samples_(size_ / stride) {
    if constexpr (sizeof(Key) == 8) range_ = KeyRange<Key>(key_at(), size_);
  }

  SIMT_DEVICE void stage() const {
    constexpr unsigned kLoads = 8;
    for (unsigned own = simt::thread_index(); own < samples_; own += kLoads * simt::block_size()) {
      Bits loaded[kLoads];
      SIMT_UNROLL
      for (unsigned i = 0; i < kLoads; ++i)
        loaded[i] = entries_[min_of(own + i * simt::block_size() + 1, samples_) * stride_ - 1];
      SIMT_UNROLL
      for (unsigned i = 0; i < kLoads; ++i) {
        const unsigned sample = own + i * simt::block_size();
        if (sample < samples_) digests()[sample] = digest_of(codec_.encode_ascending(loaded[i]));
      }
    }
  }

  SIMT_DEVICE void count_at_most(const Key (&probes)[kPerThread], std::uint32_t (&counts)[kPerThread]) const {
    const unsigned starts[kPerThread] = {};
    std::uint32_t wanted[kPerThread];
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) wanted[i] = digest_of(probes[i]);
    count_staged<kMaxStagedKeys>(starts, samples_, wanted, counts);
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) counts[i] = finish(probes[i], wanted[i], counts[i]);
  }

 private:
  SIMT_DEVICE static std::uint32_t* digests() { return simt::shared_memory<std::uint32_t>(); }

  [[nodiscard]] SIMT_DEVICE auto key_at() const {
    return [this](std::uint32_t i) { return codec_.encode_ascending(entries_[i]); };
  }

  /// It never falls as the key rises, but wide keys that differ may share one.
  [[nodiscard]] SIMT_DEVICE std::uint32_t digest_of(Key key) const {
    if constexpr (sizeof(Key) == 8) key = range_.scale(key) >> 32;
    return static_cast<std::uint32_t>(key);
  }

  /// `passed` samples have a digest that is at most the probe's.
  [[nodiscard]] SIMT_DEVICE std::uint32_t finish(Key probe, std::uint32_t digest,
                                                 std::uint32_t passed) const {
    const std::uint32_t low = passed * stride_;
    const std::uint32_t high = min_of(low + stride_ - 1, size_);
    const std::uint32_t below = passed > 0 ? digests()[passed - 1] : 0;
    if (sizeof(Key) == 8 && passed > 0 && below == digest) {
      simt::mark<"searchsorted.shared_digest">();
      std::uint32_t lower = passed - 1;
      if (lower > 0 && digests()[lower - 1] == digest)
        lower = partition_point(0U, lower, [&](unsigned i) { return digests()[i] < digest; });
      return search_cell(probe, lower * stride_, high, key_at());
    }
    if (low == high) return low;
    const std::uint32_t above = passed < samples_ ? digests()[passed] : kAllOnes<std::uint32_t>;
    const float share = static_cast<float>(digest - below) / (static_cast<float>(above - below) + 1);
    const auto fraction = static_cast<std::uint32_t>(min_of(share, 0.9999F) * 0x1p32F);
    return gallop_in_cell(probe, low + simt::multiply_high(fraction, high - low), low, high, key_at());
  }

  const KeyCodec& codec_;
  const Bits* entries_;
  std::uint32_t size_;
  std::uint32_t stride_;
  std::uint32_t samples_;
  KeyRange<Key> range_;
};

template <class Bits, unsigned Threads>
struct SampledKernel {
  using Tile = QueryTile<Bits, Threads, kPerThread>;
  static constexpr unsigned kMaxThreads = Threads;
  static constexpr unsigned kMinBlocks = Threads == 1024 ? 1 : sizeof(Bits) == 8 ? 4 : 6;

  Search search;
  std::uint32_t stride;
  Divisor<std::uint32_t> parts;

  SIMT_DEVICE void run() const {
    const auto [index, part] = parts.divide(simt::block_index());
    const std::int64_t end = (index + std::int64_t{1}) * search.queries_per_table;
    std::int64_t first = index * search.queries_per_table + std::int64_t{part} * Tile::kSize;
    Tile tile(search, first, end);
    const SampledTable<Bits> table(search, index, stride);
    table.stage();
    simt::sync_block();
    while (tile.has(0)) {
      first += std::int64_t{parts.value()} * Tile::kSize;
      const Tile next(search, first, end);  // In flight while this tile is searched.
      tile.answer(search, [&](const auto& probes, auto& counts) { table.count_at_most(probes, counts); });
      tile = next;
    }
  }
};

template <class Bits, unsigned Threads>
void launch(const Search& search, Execution& execution) {
  using Kernel = SampledKernel<Bits, Threads>;
  const simt::Device& device = execution.device();
  // Either the blocks make one wave, or so many that a last one that is partly empty costs little.
  constexpr std::int64_t kManyWaves = 4;
  const bool fills_one_wave = search.table_count * kManyWaves <= device.multiprocessors * Kernel::kMinBlocks;
  const std::int64_t parts = blocks_per_table(search, Kernel::Tile::kSize,
                                              Kernel::kMinBlocks * (fills_one_wave ? 1 : kManyWaves), device);
  const std::int64_t queries = search.queries_per_table / parts;

  const auto room = min_of<std::int64_t>(
      static_cast<std::int64_t>(device.max_shared_bytes / Kernel::kMinBlocks / sizeof(std::uint32_t)),
      kMaxStagedKeys);
  // A whole table is copied in full sectors, and spares its queries global memory. Otherwise a sample costs a
  // read, as a query does, and the queries need half of the memory as their cache.
  const bool takes_all = search.table_size <= min_of(room, 8 * queries);
  const std::int64_t samples = takes_all ? search.table_size : min_of(room / 2, queries);
  const auto stride = max_of<std::int64_t>(ceil_div(search.table_size, max_of<std::int64_t>(samples, 1)), 1);
  execution.launch(
      {search.table_count * parts, Threads,
       static_cast<std::size_t>(search.table_size / stride) * sizeof(std::uint32_t)},
      Kernel{search, static_cast<std::uint32_t>(stride), Divisor(static_cast<std::uint32_t>(parts))});
}

}  // namespace

Status sampled(const Search& search, Execution& execution) {
  if (search.table_size > INT32_MAX || search.table_count > simt::kMaxGridSize)
    return unsupported("sampled takes under 2^31 tables, of under 2^31 entries");
  // Small blocks hide each other's sampling, where the tables fill them and few queries need few samples.
  const bool suits_small_blocks =
      search.table_count > execution.device().multiprocessors && search.queries_per_table <= 16384;
  with_unsigned(search.element_bytes, [&]<class Bits>(Bits) {
    suits_small_blocks ? launch<Bits, 256>(search, execution) : launch<Bits, 1024>(search, execution);
  });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
