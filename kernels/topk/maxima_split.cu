// `maxima_split`: every warp of the device finds the maxima of a chunk of groups, and a second kernel gives
// each row a block. The first pass runs at the speed of memory for any number of rows, so it wins on long
// rows with small k, as in sampling from a language model.
#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/group_maxima.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

constexpr unsigned kScanThreads = 128;

template <class Bits>
struct RowMaxima {
  KeyOf<Bits>* keys;
  std::uint32_t per_row;
  unsigned group_bits;

  [[nodiscard]] SIMT_DEVICE KeyOf<Bits>* of(std::int64_t row) const { return keys + row * per_row; }
};

template <class Bits>
struct FindMaximaKernel {
  static constexpr unsigned kMaxThreads = kScanThreads;
  Rows rows;
  RowMaxima<Bits> maxima;
  std::uint32_t chunks_per_row;

  SIMT_DEVICE void run() const {
    const std::uint32_t chunk = simt::block_index() * (kScanThreads / simt::kWarpSize) + simt::warp_index();
    const std::uint32_t position = chunk / chunks_per_row;
    if (position >= rows.count) return;
    const Row<Bits> row = rows.at<Bits>(position);
    const std::uint32_t first = chunk % chunks_per_row * kMaximaChunk;
    if (first < row.vectors) write_group_maxima(row, first, maxima.group_bits, maxima.of(position));
  }
};

template <class Bits>
struct SelectKernel {
  static constexpr unsigned kMaxThreads = simt::kMaxBlockSize;
  Rows rows;
  RowMaxima<Bits> maxima;
  MaximaRoom room;

  SIMT_DEVICE void run() const {
    const Row<Bits> row = rows.at<Bits>(simt::block_index());
    row.fill_spare_slots(rows.k, simt::thread_index(), simt::block_size());
    if (row.k > 0)
      select_through_maxima(row, maxima.of(simt::block_index()), maxima.group_bits, room, rows.sorted);
  }
};

}  // namespace

Status maxima_split(const Rows& rows, Execution& execution) {
  if (const Status status = check_narrow(rows); !status.ok()) return status;
  if (rows.k > kMaxMaximaK) return unsupported("maxima_split takes k up to 2048");
  const auto vectors = static_cast<std::uint32_t>(rows.most_vectors());
  const std::uint32_t chunks_per_row = max_of(ceil_div(vectors, kMaximaChunk), 1);
  if (rows.count * chunks_per_row > simt::kMaxGridSize) return unsupported("maxima_split takes fewer rows");

  const unsigned group_bits = group_bits_for(vectors, static_cast<std::uint32_t>(rows.k));
  const std::uint32_t groups = group_count(vectors, group_bits);
  const auto room = MaximaRoom::for_k(rows.k);
  // One step over the maxima or the best groups, unless the rows would then need a second wave of blocks.
  const std::int64_t one_step = max_of<std::int64_t>(groups, std::int64_t{room.groups} << group_bits) / 4;
  const std::int64_t one_wave = execution.device().multiprocessors * 512 / rows.count + 1;
  const unsigned threads =
      max_of(power_of_two_within(min_of(one_step, one_wave), 64, simt::kMaxBlockSize), sort_threads(rows.k));

  return with_unsigned(rows.element_bytes, [&]<class Bits>(Bits) {
    const std::size_t shared_bytes = BlockMemory<Entry<KeyOf<Bits>>>::bytes(threads, room.total());
    if (shared_bytes > execution.device().max_shared_bytes) {
      return unsupported("maxima_split needs room for about 3k entries in shared memory");
    }
    const RowMaxima<Bits> maxima{execution.scratch<KeyOf<Bits>>(rows.count * groups), groups, group_bits};
    execution.launch({ceil_div(rows.count * chunks_per_row, kScanThreads / simt::kWarpSize), kScanThreads},
                     FindMaximaKernel<Bits>{rows, maxima, chunks_per_row});
    execution.launch({rows.count, threads, shared_bytes}, SelectKernel<Bits>{rows, maxima, room});
    return Status{};
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
