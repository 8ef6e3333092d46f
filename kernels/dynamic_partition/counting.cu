// `counting`: a stable counting split. Each block counts the ids of its chunk, a scan gives every chunk its
// place in every partition, and the blocks go over their chunks again to rank each slice. Scalars are
// reordered in shared memory, so that they leave in runs. Wider slices get a destination, and are copied by
// a kernel of their own.
#include "kernels/dynamic_partition/partition.h"
#include "kernels/simt/collectives.h"

namespace lockstep::inline LOCKSTEP_TARGET::partition {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kWarps = kThreads / simt::kWarpSize;
constexpr unsigned kPerThread = 8;
constexpr unsigned kTile = kThreads * kPerThread;
constexpr unsigned kMaxPartitions = 1024;

struct Chunks {
  Partition partition;
  std::int64_t count;
  std::int64_t length;    ///< A whole number of tiles, below 2^31.
  std::uint64_t* places;  ///< [partitions, chunks]: first counts, then their running sums.
  std::uint64_t* totals;

  [[nodiscard]] SIMT_DEVICE std::int64_t begin() const { return simt::block_index() * length; }
  [[nodiscard]] SIMT_DEVICE std::int64_t end() const { return min_of(begin() + length, partition.count); }

  /// A warp takes consecutive slices, 32 at a time, so that ranks within it follow the input's order.
  SIMT_DEVICE static unsigned place_in_tile(unsigned i) {
    return (simt::warp_index() * kPerThread + i) * simt::kWarpSize + simt::lane_index();
  }

  SIMT_DEVICE void load_ids(std::int64_t first, unsigned size, unsigned (&ids)[kPerThread]) const {
    if (partition.ids.wide)
      return load_ids_from(static_cast<const std::int64_t*>(partition.ids.data) + first, size, ids);
    load_ids_from(static_cast<const std::int32_t*>(partition.ids.data) + first, size, ids);
  }

  template <class Id>
  SIMT_DEVICE void load_ids_from(const Id* source, unsigned size, unsigned (&ids)[kPerThread]) const {
    Id loaded[kPerThread];
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i)
      loaded[i] = place_in_tile(i) < size ? source[place_in_tile(i)] : 0;
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) ids[i] = partition.checked(loaded[i]);
  }
};

struct CountKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  Chunks chunks;

  SIMT_DEVICE void run() const {
    auto* counts = simt::shared_memory<std::uint32_t>();
    const unsigned partitions = chunks.partition.partitions;
    for (unsigned id = simt::thread_index(); id < partitions; id += kThreads) counts[id] = 0;
    simt::sync_block();
    for (std::int64_t first = chunks.begin(); first < chunks.end(); first += kTile) {
      const auto size = static_cast<unsigned>(min_of<std::int64_t>(chunks.end() - first, kTile));
      unsigned ids[kPerThread];
      chunks.load_ids(first, size, ids);
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerThread; ++i) {
        if (Chunks::place_in_tile(i) < size) simt::atomic_add(&counts[ids[i]], 1);
      }
    }
    simt::sync_block();
    for (unsigned id = simt::thread_index(); id < partitions; id += kThreads) {
      chunks.places[id * chunks.count + simt::block_index()] = counts[id];
    }
  }
};

/// Calls `emit(i, sum of the values before i)` for each i below `count`, and returns the total.
template <class T, class ValueAt, class Emit>
SIMT_DEVICE T block_scan(unsigned count, T* partials, ValueAt value_at, Emit emit) {
  const unsigned per_thread = ceil_div(count, simt::block_size());
  const unsigned begin = min_of(simt::thread_index() * per_thread, count);
  const unsigned end = min_of(begin + per_thread, count);
  T own = 0;
  for (unsigned i = begin; i < end; ++i) own += value_at(i);
  auto [before, total] = simt::block_prefix_sum(own, partials);
  for (unsigned i = begin; i < end; ++i) {
    const T value = value_at(i);
    emit(i, before);
    before += value;
  }
  return total;
}

/// A block a partition.
struct ScanKernel {
  static constexpr unsigned kMaxThreads = 512;
  Chunks chunks;

  SIMT_DEVICE void run() const {
    std::uint64_t* places = chunks.places + simt::block_index() * chunks.count;
    const auto total = block_scan(
        static_cast<unsigned>(chunks.count), simt::shared_memory<std::uint64_t>(),
        [&](unsigned i) { return places[i]; }, [&](unsigned i, std::uint64_t before) { places[i] = before; });
    if (simt::thread_index() == 0) chunks.totals[simt::block_index()] = total;
  }
};

/// `Item` is a scalar slice or, with `WritesDestinations`, a position.
template <class Item, bool WritesDestinations>
struct RankKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = 4;
  static constexpr std::size_t kStageBytes =
      WritesDestinations ? 0 : kTile * (sizeof(Item) + sizeof(std::uint16_t));
  static constexpr std::size_t kFixedBytes = kStageBytes + kWarps * sizeof(std::uint64_t);

  Chunks chunks;
  unsigned id_bits;
  Item* destinations;

  static std::size_t shared_bytes(std::size_t partitions) {
    return kFixedBytes + partitions * (2 * sizeof(std::uint64_t) + kWarps * sizeof(std::uint16_t));
  }

  [[nodiscard]] SIMT_DEVICE unsigned partitions() const { return chunks.partition.partitions; }
  /// Where the chunk's next slice of each partition goes.
  SIMT_DEVICE static std::uint64_t* next_places() { return simt::shared_memory<std::uint64_t>(kFixedBytes); }
  /// Added to a slot of the sorted tile, gives its place in the output.
  [[nodiscard]] SIMT_DEVICE std::uint64_t* shifts() const { return next_places() + partitions(); }
  /// A warp's count of each partition, and later its first slot for it in the sorted tile.
  [[nodiscard]] SIMT_DEVICE std::uint16_t* warp_slots(unsigned warp) const {
    return reinterpret_cast<std::uint16_t*>(shifts() + partitions()) + warp * partitions();
  }

  SIMT_DEVICE void run() const {
    const Partition& job = chunks.partition;
    block_scan(
        partitions(), simt::shared_memory<std::uint64_t>(kStageBytes),
        [&](unsigned id) { return chunks.totals[id]; },
        [&](unsigned id, std::uint64_t before) {
          next_places()[id] = before + chunks.places[id * chunks.count + simt::block_index()];
          if (simt::block_index() == 0) job.offsets[id] = static_cast<std::int64_t>(before);
        });
    if (simt::grid_thread_index() == 0) job.offsets[partitions()] = job.count;
    if (job.slice_bytes == 0) return;
    for (std::int64_t first = chunks.begin(); first < chunks.end(); first += kTile) {
      split_tile(first, static_cast<unsigned>(min_of<std::int64_t>(chunks.end() - first, kTile)));
    }
  }

  SIMT_DEVICE void split_tile(std::int64_t first, unsigned size) const {
    Item items[kPerThread] = {};
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      const unsigned place = Chunks::place_in_tile(i);
      if (!WritesDestinations && place < size)
        items[i] = reinterpret_cast<const Item*>(chunks.partition.data)[first + place];
    }
    unsigned ids[kPerThread];
    unsigned ranks[kPerThread];
    chunks.load_ids(first, size, ids);
    rank_in_warp(ids, size, ranks);
    simt::sync_block();
    assign_slots();
    simt::sync_block();

    auto* staged = simt::shared_memory<Item>();
    auto* staged_ids = simt::shared_memory<std::uint16_t>(kTile * sizeof(Item));
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      if (Chunks::place_in_tile(i) >= size) continue;
      const unsigned slot = warp_slots(simt::warp_index())[ids[i]] + ranks[i];
      if constexpr (WritesDestinations) {
        destinations[first + Chunks::place_in_tile(i)] = static_cast<Item>(shifts()[ids[i]] + slot);
      } else {
        staged[slot] = items[i];
        staged_ids[slot] = static_cast<std::uint16_t>(ids[i]);
      }
    }
    simt::sync_block();
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      const unsigned slot = i * kThreads + simt::thread_index();
      if (!WritesDestinations && slot < size)
        reinterpret_cast<Item*>(chunks.partition.output)[shifts()[staged_ids[slot]] + slot] = staged[slot];
    }
  }

  /// For each slice, how many earlier ones of the warp have its id.
  SIMT_DEVICE void rank_in_warp(const unsigned (&ids)[kPerThread], unsigned size,
                                unsigned (&ranks)[kPerThread]) const {
    std::uint16_t* counts = warp_slots(simt::warp_index());
    for (unsigned id = simt::lane_index(); id < partitions(); id += simt::kWarpSize) counts[id] = 0;
    unsigned peers[kPerThread];
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) peers[i] = simt::ballot(Chunks::place_in_tile(i) < size);
    for (unsigned bit = 1; bit >> id_bits == 0; bit *= 2) {
      SIMT_UNROLL
      for (unsigned i = 0; i < kPerThread; ++i) {
        const bool is_set = (ids[i] & bit) != 0;
        const unsigned lanes_set = simt::ballot(is_set);
        peers[i] &= is_set ? lanes_set : ~lanes_set;
      }
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerThread; ++i) {
      simt::sync_warp();
      ranks[i] = counts[ids[i]] + simt::popcount(peers[i] & simt::lanes_below());
      simt::sync_warp();
      const bool is_last_peer = peers[i] >> simt::lane_index() == 1;
      if (is_last_peer) counts[ids[i]] = static_cast<std::uint16_t>(ranks[i] + 1);
    }
  }

  SIMT_DEVICE void assign_slots() const {
    const auto tile_count = [&](unsigned id) {
      unsigned count = 0;
      SIMT_UNROLL
      for (unsigned warp = 0; warp < kWarps; ++warp) count += warp_slots(warp)[id];
      return count;
    };
    block_scan(partitions(), simt::shared_memory<unsigned>(kStageBytes), tile_count,
               [&](unsigned id, unsigned slot) {
                 shifts()[id] = next_places()[id] - slot;
                 SIMT_UNROLL
                 for (unsigned warp = 0; warp < kWarps; ++warp) {
                   const unsigned count = warp_slots(warp)[id];
                   warp_slots(warp)[id] = static_cast<std::uint16_t>(slot);
                   slot += count;
                 }
                 next_places()[id] = shifts()[id] + slot;
               });
  }
};

template <class Item, bool WritesDestinations>
void rank(const Chunks& chunks, Item* destinations, Execution& execution) {
  using Kernel = RankKernel<Item, WritesDestinations>;
  execution.launch({chunks.count, kThreads, Kernel::shared_bytes(chunks.partition.partitions)},
                   Kernel{chunks, static_cast<unsigned>(chunks.partition.id_bits()), destinations});
}

}  // namespace

Status counting(const Partition& partition, Execution& execution) {
  if (partition.partitions > kMaxPartitions) return unsupported("counting takes up to 1024 partitions");
  const std::int64_t wanted = ceil_div(partition.count, execution.device().multiprocessors * 8);
  Chunks chunks{partition, 0, round_up<std::int64_t>(min_of<std::int64_t>(wanted, 1 << 30), kTile), nullptr,
                nullptr};
  chunks.count = ceil_div(partition.count, chunks.length);
  chunks.places = execution.scratch<std::uint64_t>(chunks.count * partition.partitions);
  chunks.totals = execution.scratch<std::uint64_t>(partition.partitions);
  execution.launch({chunks.count, kThreads, partition.partitions * sizeof(std::uint32_t)},
                   CountKernel{chunks});
  execution.launch(
      {partition.partitions, power_of_two_within(chunks.count, simt::kWarpSize, ScanKernel::kMaxThreads),
       simt::kWarpSize * sizeof(std::uint64_t)},
      ScanKernel{chunks});

  if (partition.slice_bytes <= alignment_of(partition.dtype)) {
    with_unsigned(alignment_of(partition.dtype),
                  [&]<class Item>(Item) { rank<Item, false>(chunks, nullptr, execution); });
    return {};
  }
  with_position_type(partition.wide_positions, [&]<class Position>(Position) {
    auto* destinations = execution.scratch<Position>(partition.count);
    rank<Position, true>(chunks, destinations, execution);
    copy_slices(PermutationRouter<Position>{partition, destinations, false}, partition.count,
                partition.slice_bytes, partition.widest_unit(), 1, execution);
  });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::partition
