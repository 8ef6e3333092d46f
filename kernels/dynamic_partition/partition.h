// A partition as its kernels see it.
#pragma once

#include <lockstep/dynamic_partition.h>

#include "kernels/common/arguments.h"
#include "kernels/common/copy_slices.h"
#include "kernels/common/index_array.h"
#include "kernels/common/report.h"

namespace lockstep::inline LOCKSTEP_TARGET::partition {

struct Partition {
  const std::byte* data;
  IndexInput ids;
  std::byte* output;
  std::int64_t* offsets;
  DeviceStatus* status;
  std::int64_t count;
  std::int64_t slice_bytes;
  std::uint32_t partitions;
  DType dtype;
  bool wide_positions;

  [[nodiscard]] SIMT_DEVICE bool is_valid(std::int64_t id) const {
    return static_cast<std::uint64_t>(id) < partitions;
  }

  /// A bad id is reported and then counts as 0, so that everything after stays within bounds.
  [[nodiscard]] SIMT_DEVICE std::uint32_t checked(std::int64_t id) const {
    if (is_valid(id)) return static_cast<std::uint32_t>(id);
    report(status, DeviceStatus::BadPartitionId);
    return 0;
  }

  [[nodiscard]] int widest_unit() const {
    CommonAlignment alignment;
    alignment.include(slice_bytes);
    alignment.include(data);
    alignment.include(output);
    return alignment.bytes();
  }

  [[nodiscard]] int id_bits() const { return static_cast<int>(std::bit_width(partitions - 1)); }
};

/// Moves slice i to position[i] or, when gathering, from there.
template <class Position>
struct PermutationRouter {
  Partition partition;
  const Position* positions;
  bool gathering;

  [[nodiscard]] SIMT_DEVICE Position fetch(std::int64_t slice) const { return positions[slice]; }

  [[nodiscard]] SIMT_DEVICE Route route(std::int64_t slice, Position position) const {
    const auto other = static_cast<std::int64_t>(position);
    return {partition.data + (gathering ? other : slice) * partition.slice_bytes,
            partition.output + (gathering ? slice : other) * partition.slice_bytes};
  }
};

/// Writes the offsets from the ids in their final order.
void find_offsets(const Partition& partition, const std::uint32_t* sorted_ids, Execution& execution);

void sort(const Partition& partition, Execution& execution);
Status counting(const Partition& partition, Execution& execution);

}  // namespace lockstep::inline LOCKSTEP_TARGET::partition
