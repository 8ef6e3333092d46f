// `maxima`: a block a row, with the maxima of its groups in shared memory. It wins on many rows of a few
// thousand elements with k far below that, and needs no workspace.
#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/group_maxima.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

template <class Bits>
struct MaximaKernel {
  using Key = KeyOf<Bits>;
  using Memory = BlockMemory<Entry<Key>>;
  static constexpr unsigned kMaxThreads = simt::kMaxBlockSize;

  Rows rows;
  MaximaRoom room;
  std::uint32_t max_groups;

  SIMT_DEVICE void run() const {
    Key* maxima = simt::shared_memory<Key>(Memory::bytes(simt::block_size(), room.total()));
    for (std::int64_t position = simt::block_index(); position < rows.size(); position += simt::grid_size()) {
      const Row<Bits> row = rows.at<Bits>(position);
      row.fill_spare_slots(rows.k, simt::thread_index(), simt::block_size());
      if (row.k == 0) continue;
      unsigned group_bits = group_bits_for(row.vectors, row.k);
      while (group_count(row.vectors, group_bits) > max_groups) ++group_bits;

      // More loads in flight pay where a thread has many, and few instructions for each.
      if (sizeof(Bits) == 4 && row.vectors >= 4 * kMaximaLoads * simt::block_size()) {
        find_maxima<2 * kMaximaLoads>(row, group_bits, maxima);
      } else {
        find_maxima<kMaximaLoads>(row, group_bits, maxima);
      }
      simt::sync_block();
      select_through_maxima(row, maxima, group_bits, room, rows.sorted);
    }
  }

  template <unsigned Loads>
  SIMT_DEVICE static void find_maxima(const Row<Bits>& row, unsigned group_bits, Key* maxima) {
    for (std::uint32_t first = simt::warp_index() * Loads * simt::kWarpSize; first < row.vectors;
         first += simt::block_size() * Loads)
      write_group_maxima<Loads>(row, first, group_bits, maxima);
  }
};

unsigned threads_for(const Rows& rows, const simt::Device& device) {
  // Small blocks spend least on selecting. Larger ones are for rows too few to fill the device.
  const std::int64_t to_fill_device = device.multiprocessors * 1024 / rows.count;
  std::int64_t least = rows.most_vectors() / 32;
  // With a warp for each such row, those in flight would outgrow the L2 cache before their second reading.
  if (rows.element_bytes == 4 && !rows.segmented) least = max_of(least, min_of<std::int64_t>(2 * least, 64));
  const std::int64_t wanted = clamp_to(to_fill_device, least, rows.most_vectors() / kMaximaLoads);
  return max_of(power_of_two_within(wanted, simt::kWarpSize, 512), sort_threads(rows.most_winners()));
}

}  // namespace

Status maxima(const Rows& rows, Execution& execution) {
  if (const Status status = check_narrow(rows); !status.ok()) return status;
  if (rows.most_winners() > kMaxMaximaK) return unsupported("maxima takes k up to 2048");
  const auto vectors = static_cast<std::uint32_t>(rows.most_vectors());
  const std::uint32_t groups =
      group_count(vectors, group_bits_for(vectors, static_cast<std::uint32_t>(rows.most_winners())));
  const unsigned threads = threads_for(rows, execution.device());
  const auto room = MaximaRoom::for_k(rows.most_winners());

  return with_unsigned(rows.element_bytes, [&]<class Bits>(Bits) {
    using Kernel = MaximaKernel<Bits>;
    const std::size_t shared_bytes =
        Kernel::Memory::bytes(threads, room.total()) + groups * sizeof(KeyOf<Bits>);
    if (shared_bytes > execution.device().max_shared_bytes) {
      return unsupported("maxima needs the maxima of a row's groups to fit in shared memory");
    }
    execution.launch({rows.blocks(execution.device(), threads), threads, shared_bytes},
                     Kernel{rows, room, groups});
    return Status{};
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
