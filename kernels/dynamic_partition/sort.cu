// Classic `sort`: a radix sort of (id, position) pairs, then a gather. It takes any number of partitions.
#include "kernels/dynamic_partition/partition.h"
#include "kernels/simt/radix_sort.h"

namespace lockstep::inline LOCKSTEP_TARGET::partition {
namespace {

constexpr unsigned kThreads = 256;

/// Slices of one or two bytes are sorted in place of their positions, which would outweigh them.
template <class Value>
constexpr bool kIsSlice = sizeof(Value) <= 2;

template <class Value>
struct PairUpKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  Partition partition;
  std::uint32_t* ids;
  Value* values;

  SIMT_DEVICE void run() const {
    for (std::int64_t i = simt::grid_thread_index(); i < partition.count; i += simt::grid_thread_count()) {
      ids[i] = partition.checked(partition.ids.load(i));
      auto value = static_cast<Value>(i);
      if constexpr (kIsSlice<Value>)
        memcpy(&value, partition.data + i * partition.slice_bytes, sizeof(value));
      values[i] = value;
    }
  }
};

struct CopyBytesKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  const std::byte* source;
  std::byte* target;
  std::int64_t count;

  SIMT_DEVICE void run() const {
    for (std::int64_t i = simt::grid_thread_index(); i < count; i += simt::grid_thread_count())
      target[i] = source[i];
  }
};

struct FindOffsetsKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  Partition partition;
  const std::uint32_t* sorted_ids;

  SIMT_DEVICE void run() const {
    for (std::int64_t id = simt::grid_thread_index(); id <= partition.partitions;
         id += simt::grid_thread_count()) {
      partition.offsets[id] = partition_point(std::int64_t{0}, partition.count,
                                              [&](std::int64_t i) { return sorted_ids[i] < id; });
    }
  }
};

template <class Value>
void sort_pairs(const Partition& partition, Execution& execution) {
  const std::int64_t count = partition.count;
  simt::PairSort<Value> pairs{
      .count = count,
      .key_bits = max_of(partition.id_bits(), 1),
      .keys = {execution.scratch<std::uint32_t>(count), execution.scratch<std::uint32_t>(count)},
      .values = {execution.scratch<Value>(count), execution.scratch<Value>(count)}};
  execution.launch(execution.looping_grid(count, kThreads),
                   PairUpKernel<Value>{partition, pairs.keys.current, pairs.values.current});
  execution.run(pairs);
  find_offsets(partition, pairs.keys.current, execution);
  if constexpr (kIsSlice<Value>) {
    const std::int64_t bytes = count * partition.slice_bytes;
    execution.launch(
        execution.looping_grid(bytes, kThreads),
        CopyBytesKernel{reinterpret_cast<const std::byte*>(pairs.values.current), partition.output, bytes});
  } else {
    copy_slices(PermutationRouter<Value>{partition, pairs.values.current, true}, count, partition.slice_bytes,
                partition.widest_unit(), 1, execution);
  }
}

}  // namespace

void find_offsets(const Partition& partition, const std::uint32_t* sorted_ids, Execution& execution) {
  execution.launch(execution.looping_grid(std::int64_t{partition.partitions} + 1, kThreads),
                   FindOffsetsKernel{partition, sorted_ids});
}

void sort(const Partition& partition, Execution& execution) {
  if (partition.slice_bytes == 1) return sort_pairs<std::uint8_t>(partition, execution);
  if (partition.slice_bytes == 2) return sort_pairs<std::uint16_t>(partition, execution);
  with_position_type(partition.wide_positions,
                     [&]<class Position>(Position) { sort_pairs<Position>(partition, execution); });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::partition
