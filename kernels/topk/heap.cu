// Classic `heap`: a block a row. Each thread keeps the best k of a strided shard in a heap in shared memory,
// and one thread merges the shards. It is the baseline for small k.
#include "kernels/topk/algorithms.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

/// A binary heap whose places lie `stride` apart, so that the heaps of a warp's lanes interleave over the
/// banks. Keys and indices are separate arrays, which spares a 64-bit key any padding.
template <class Key, bool BestOnTop>
struct Heap {
  using Item = Entry<Key>;
  Key* keys;
  std::uint32_t* indices;
  unsigned stride;

  [[nodiscard]] SIMT_DEVICE Item at(unsigned place) const {
    return {keys[place * stride], indices[place * stride]};
  }

  SIMT_DEVICE void put(unsigned place, const Item& item) const {
    keys[place * stride] = item.key;
    indices[place * stride] = item.index;
  }

  /// Puts `item` at `place` or below it, in a heap of `size` items.
  SIMT_DEVICE void sink(unsigned place, const Item& item, unsigned size) const {
    for (unsigned child = 2 * place + 1; child < size; child = 2 * place + 1) {
      if (child + 1 < size && belongs_above(at(child + 1), at(child))) ++child;
      if (!belongs_above(at(child), item)) break;
      put(place, at(child));
      place = child;
    }
    put(place, item);
  }

  SIMT_DEVICE void build(unsigned size) const {
    for (unsigned place = size / 2; place-- > 0;) sink(place, at(place), size);
  }

  SIMT_DEVICE static bool belongs_above(const Item& a, const Item& b) {
    return BestOnTop ? outranks(a, b) : outranks(b, a);
  }
};

template <class Bits>
struct HeapKernel {
  using Key = KeyOf<Bits>;
  using Item = Entry<Key>;
  static constexpr unsigned kMaxThreads = simt::kMaxBlockSize;

  Rows rows;
  unsigned shards;  ///< Each has at least k elements.

  SIMT_DEVICE void run() const {
    for (std::int64_t position = simt::block_index(); position < rows.count; position += simt::grid_size()) {
      const Row<Bits> row = rows.at<Bits>(position);
      if (simt::thread_index() < shards) sort_best_of_shard(row, simt::thread_index());
      simt::sync_block();
      if (simt::thread_index() == 0) merge_shards(row);
      simt::sync_block();
    }
  }

  /// Heap number `shards` is the merge's.
  template <bool BestOnTop>
  [[nodiscard]] SIMT_DEVICE Heap<Key, BestOnTop> heap_of(unsigned shard) const {
    const std::size_t places = static_cast<std::size_t>(rows.k) * (shards + 1);
    return {simt::shared_memory<Key>() + shard,
            simt::shared_memory<std::uint32_t>(places * sizeof(Key)) + shard, shards + 1};
  }

  /// Leaves the best k of `count` items in the heap, the worst of them on top.
  template <class ItemAt>
  SIMT_DEVICE static void keep_best(const Heap<Key, false>& heap, unsigned k, unsigned count,
                                    ItemAt item_at) {
    for (unsigned i = 0; i < k; ++i) heap.put(i, item_at(i));
    heap.build(k);
    for (unsigned i = k; i < count; ++i) {
      const Item item = item_at(i);
      if (outranks(item, heap.at(0))) heap.sink(0, item, k);
    }
  }

  SIMT_DEVICE void sort_best_of_shard(const Row<Bits>& row, unsigned shard) const {
    const auto heap = heap_of<false>(shard);
    keep_best(heap, row.k, ceil_div(row.length - shard, shards),
              [&](unsigned i) { return row.at(shard + i * shards); });
    for (unsigned size = row.k - 1; size > 0; --size) {
      const Item last = heap.at(size);
      heap.put(size, heap.at(0));
      heap.sink(0, last, size);
    }
  }

  SIMT_DEVICE void merge_shards(const Row<Bits>& row) const {
    // Only the k shards with the best heads can contribute.
    const unsigned size = min_of(shards, row.k);
    keep_best(heap_of<false>(shards), size, shards,
              [&](unsigned shard) { return heap_of<false>(shard).at(0); });
    const auto heads = heap_of<true>(shards);
    heads.build(size);
    // A shard's first key has been read by now, so its place can count the items taken from that shard.
    for (unsigned i = 0; i < size; ++i) heap_of<false>(heads.at(i).index % shards).keys[0] = 0;
    for (unsigned rank = 0; rank < row.k; ++rank) {
      const Item best = heads.at(0);
      row.write(rank, best);
      const auto shard = heap_of<false>(best.index % shards);
      if (rank + 1 < row.k) heads.sink(0, shard.at(static_cast<unsigned>(++shard.keys[0])), size);
    }
  }
};

}  // namespace

Status heap(const Rows& rows, std::int64_t shared_bytes, Execution& execution) {
  if (const Status status = check_narrow(rows); !status.ok()) return status;
  const std::int64_t heap_bytes = rows.k * (rows.element_bytes == 8 ? 12 : 8);
  const std::int64_t heaps =
      min_of(shared_bytes, static_cast<std::int64_t>(execution.device().max_shared_bytes)) / heap_bytes;
  if (heaps < 2) return unsupported("heap needs room for two heaps of k entries in heap_shared_bytes");

  const auto shards = static_cast<unsigned>(
      clamp_to<std::int64_t>(min_of(heaps - 1, rows.longest / (2 * rows.k)), 1, simt::kMaxBlockSize));
  const simt::LaunchShape shape{rows.blocks(execution.device(), simt::kWarpSize),
                                round_up(shards, simt::kWarpSize),
                                static_cast<std::size_t>((shards + 1) * heap_bytes)};
  with_unsigned(rows.element_bytes,
                [&]<class Bits>(Bits) { execution.launch(shape, HeapKernel<Bits>{rows, shards}); });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
