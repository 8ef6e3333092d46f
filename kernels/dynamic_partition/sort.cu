// Classic `sort`: a radix sort of (id, position) pairs, then a gather. It takes any number of partitions.
#include "kernels/dynamic_partition/partition.h"
#include "kernels/simt/radix_sort.h"

namespace lockstep::inline LOCKSTEP_TARGET::partition {
namespace {

constexpr unsigned kThreads = 256;

template <class Position>
struct PairUpKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  Partition partition;
  std::uint32_t* ids;
  Position* positions;

  SIMT_DEVICE void run() const {
    for (std::int64_t i = simt::grid_thread_index(); i < partition.count; i += simt::grid_thread_count()) {
      ids[i] = partition.checked(partition.ids.load(i));
      positions[i] = static_cast<Position>(i);
    }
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

}  // namespace

void sort(const Partition& partition, Execution& execution) {
  const std::int64_t count = partition.count;
  with_position_type(partition.wide_positions, [&]<class Position>(Position) {
    simt::PairSort<Position> pairs{
        .count = count,
        .key_bits = max_of(partition.id_bits(), 1),
        .keys = {execution.scratch<std::uint32_t>(count), execution.scratch<std::uint32_t>(count)},
        .values = {execution.scratch<Position>(count), execution.scratch<Position>(count)}};
    execution.launch(execution.looping_grid(count, kThreads),
                     PairUpKernel<Position>{partition, pairs.keys.current, pairs.values.current});
    execution.run(pairs);
    execution.launch(execution.looping_grid(std::int64_t{partition.partitions} + 1, kThreads),
                     FindOffsetsKernel{partition, pairs.keys.current});
    copy_slices(PermutationRouter<Position>{partition, pairs.values.current, true}, count,
                partition.slice_bytes, partition.widest_unit(), 1, execution);
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::partition
