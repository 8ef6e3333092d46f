// `counting`: a stable counting split by id. Scalars go straight to their places, in one pass for up to 2048
// partitions, and otherwise in a pass for each digit of the id. Wider slices get a destination, and are
// copied by a kernel of their own.
#include "kernels/common/stable_split.h"
#include "kernels/dynamic_partition/partition.h"

namespace lockstep::inline LOCKSTEP_TARGET::partition {
namespace {

/// The ids of a pass: the caller's, or those that the pass before left. It is its own only row.
struct Ids {
  using Key = std::uint32_t;
  Partition partition;
  std::int64_t length;
  const Key* passed_on = nullptr;
  unsigned shift = 0;
  unsigned mask = kAllOnes<unsigned>;

  [[nodiscard]] SIMT_DEVICE unsigned digit_of(Key id) const { return id >> shift & mask; }
  [[nodiscard]] SIMT_DEVICE Key last_key() const {
    return mask == kAllOnes<unsigned> ? partition.partitions - 1 : kAllOnes<Key>;
  }
  [[nodiscard]] SIMT_DEVICE const Ids& row(unsigned /*index*/) const { return *this; }

  template <class Use>
  SIMT_DEVICE void read_keys(Use use) const {
    // As Partition::checked, but with one branch for all the thread's ids.
    bool all_valid = true;
    const auto checked = [&](std::int64_t id) {
      all_valid &= partition.is_valid(id);
      return partition.is_valid(id) ? static_cast<Key>(id) : 0;
    };
    (passed_on != nullptr ? IndexInput{passed_on} : partition.ids).with_array([&](const auto* ids) {
      use(ids, checked);
    });
    if (passed_on != nullptr) simt::mark<"dynamic_partition.later_pass">();
    if (all_valid) return;
    simt::mark<"dynamic_partition.bad_id">();
    report(partition.status, DeviceStatus::BadPartitionId);
  }
};

template <class Scalar>
struct Scalars : Ids {
  using Value = Scalar;
  const Scalar* source;
  Scalar* target;
  Key* id_target;  ///< Null if nothing needs them.

  [[nodiscard]] SIMT_DEVICE const Scalars& row(unsigned /*index*/) const { return *this; }

  template <class Use>
  SIMT_DEVICE void read_values(Use use) const {
    use([&](std::int64_t i) { return source[i]; });
  }

  template <class Use>
  SIMT_DEVICE void write(Use use) const {
    use([&](std::uint64_t place, Key id, Scalar scalar) {
      target[place] = scalar;
      if (id_target != nullptr) id_target[place] = id;
    });
  }
};

template <class Position>
struct DestinationsKernel {
  static constexpr unsigned kMaxThreads = split::kMostThreads;
  static constexpr unsigned kMinBlocks = 2;
  split::Tiling tiling;
  Ids ids;
  Position* destinations;  ///< Null if the slices are empty.

  SIMT_DEVICE void run() const {
    const split::RankedTile<Ids> tile(tiling, ids, ids, 0, simt::block_index());
    SIMT_UNROLL
    for (unsigned i = 0; i < split::kPerThread<Ids>; ++i) {
      if (tile.keys.has(i) && destinations != nullptr)
        destinations[tile.keys.position(i)] =
            static_cast<Position>(tile.place_of(tile.keys.at[i], tile.slots[i]));
    }
  }
};

/// The steps before the kernel that ranks the ids, where they are one digit.
split::Tiling count_whole_ids(const Ids& ids, Execution& execution) {
  auto tiling = split::Tiling::of<Ids>(1, ids.length, ids.partition.partitions, execution);
  tiling.starts = ids.partition.offsets;
  split::find_places(tiling, ids, execution);
  return tiling;
}

template <class Position>
void split_slices(const Partition& partition, Execution& execution) {
  const Ids ids{partition, partition.count};
  const split::Tiling tiling = count_whole_ids(ids, execution);
  auto* destinations = execution.scratch<Position>(partition.slice_bytes > 0 ? partition.count : 0);
  execution.launch(split::grid_of(tiling, 0), DestinationsKernel<Position>{tiling, ids, destinations});
  copy_slices(PermutationRouter<Position>{partition, destinations, false}, partition.count,
              partition.slice_bytes, partition.widest_unit(), 1, execution);
}

template <class Scalar>
void split_scalars(const Partition& partition, bool is_one_digit, Execution& execution) {
  auto* output = reinterpret_cast<Scalar*>(partition.output);
  Scalars<Scalar> pass{
      {partition, partition.count}, reinterpret_cast<const Scalar*>(partition.data), output, nullptr};
  if (is_one_digit) return split::move_pairs(count_whole_ids(pass, execution), pass, execution);

  const auto id_bits = static_cast<unsigned>(partition.id_bits());
  const unsigned passes = ceil_div(id_bits, 8);
  const unsigned bits = ceil_div(id_bits, passes);
  const auto tiling = split::Tiling::of<Ids>(1, partition.count, 1U << bits, execution);
  Scalar* const scalars[] = {output, execution.scratch<Scalar>(partition.count)};
  std::uint32_t* const ids[] = {execution.scratch<std::uint32_t>(partition.count),
                                execution.scratch<std::uint32_t>(partition.count)};
  pass.mask = (1U << bits) - 1;
  for (unsigned left = passes; left-- > 0; pass.shift += bits) {
    pass.target = scalars[left % 2];
    pass.id_target = ids[left % 2];
    split::find_places<Ids>(tiling, pass, execution);
    split::move_pairs(tiling, pass, execution);
    pass.source = pass.target;
    pass.passed_on = pass.id_target;
  }
  find_offsets(partition, ids[0], execution);
}

}  // namespace

Status counting(const Partition& partition, Execution& execution) {
  if (partition.count > split::kMaxLength) return unsupported("counting takes up to 2^40 slices");
  const bool is_one_digit = partition.partitions <= split::most_digits(execution.device());
  if (partition.slice_bytes == alignment_of(partition.dtype)) {
    with_unsigned(alignment_of(partition.dtype),
                  [&]<class Scalar>(Scalar) { split_scalars<Scalar>(partition, is_one_digit, execution); });
  } else if (is_one_digit) {
    with_position_type(partition.wide_positions,
                       [&]<class Position>(Position) { split_slices<Position>(partition, execution); });
  } else {
    return unsupported("counting takes only scalars past 2048 partitions, or past 1024 on a small card");
  }
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::partition
