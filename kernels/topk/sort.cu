// Classic `sort`: a segmented radix sort of every row's (key, column) pairs, then a slice of the first k.
// As in TensorFlow, a single row is sorted without segments. Its time does not depend on k, which makes it
// the baseline for large k.
#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/row_sort.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

constexpr unsigned kThreads = 256;

template <class Bits>
struct PackMatrixKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  Rows rows;
  PackedRows<Bits> packed;

  SIMT_DEVICE void run() const {
    const auto cols = static_cast<std::uint32_t>(rows.longest);
    for (auto i = simt::grid_thread_index(); i < rows.count * cols; i += simt::grid_thread_count()) {
      const std::uint32_t row = static_cast<std::uint32_t>(i) / cols;
      const std::uint32_t column = static_cast<std::uint32_t>(i) % cols;
      packed.put(i, rows.at<Bits>(row).at(column));
      if (column == 0 && packed.begins != nullptr) {
        packed.begins[row] = static_cast<int>(i);
        packed.ends[row] = static_cast<int>(i + cols);
      }
    }
  }
};

template <class Bits>
struct SliceMatrixKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  Rows rows;
  PackedRows<Bits> packed;

  SIMT_DEVICE void run() const {
    const auto k = static_cast<std::uint32_t>(rows.k);
    for (auto i = simt::grid_thread_index(); i < rows.count * k; i += simt::grid_thread_count()) {
      const std::uint32_t row = static_cast<std::uint32_t>(i) / k;
      const std::uint32_t rank = static_cast<std::uint32_t>(i) % k;
      rows.at<Bits>(row).write(rank, packed.at(row * rows.longest + rank));
    }
  }
};

}  // namespace

Status sort(const Rows& rows, Execution& execution) {
  const std::int64_t count = rows.count * rows.longest;
  if (count > simt::kMaxSegmentedSortCount) return unsupported("sort takes fewer than 2^31 - 2^16 elements");
  with_unsigned(rows.element_bytes, [&]<class Bits>(Bits) {
    const auto sorted = pack_and_sort<Bits>(
        rows.count, count, rows.count == 1, execution, [&](const PackedRows<Bits>& packed) {
          execution.launch(execution.looping_grid(count, kThreads), PackMatrixKernel<Bits>{rows, packed});
        });
    execution.launch(execution.looping_grid(rows.count * rows.k, kThreads),
                     SliceMatrixKernel<Bits>{rows, sorted});
  });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
