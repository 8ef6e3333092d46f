// Classic `fixed` and `variable`: threads take columns of the whole, an element at a time, and walk down its
// rows. They are the baselines for any number of parts in one launch.
#include "kernels/concat/parts.h"

namespace lockstep::inline LOCKSTEP_TARGET::parts {
namespace {

constexpr unsigned kThreads = 256;

/// A grid of two dimensions laid over one. A block is `width` columns wide, and as many rows high as fit.
struct Sheet {
  unsigned width;
  std::int64_t blocks_across;
  std::int64_t blocks_down;

  Sheet(std::int64_t rows, std::int64_t cols, const simt::Device& device)
      : width(power_of_two_within(cols, 1, kThreads)) {
    const std::int64_t blocks = device.multiprocessors * 32;
    blocks_across = min_of(ceil_div<std::int64_t>(cols, width), blocks);
    blocks_down = min_of(ceil_div<std::int64_t>(rows, kThreads / width), blocks / blocks_across);
  }

  [[nodiscard]] SIMT_DEVICE std::int64_t first_column() const {
    return simt::block_index() % blocks_across * width + simt::thread_index() % width;
  }
  [[nodiscard]] SIMT_DEVICE std::int64_t column_step() const { return blocks_across * width; }

  template <class Unit>
  SIMT_DEVICE void move_column(const Matrix<Unit>& matrix, std::int64_t column, Unit* in_part,
                               std::int64_t part_width) const {
    const unsigned height = kThreads / width;
    for (std::int64_t row = simt::block_index() / blocks_across * height + simt::thread_index() / width;
         row < matrix.rows; row += blocks_down * height) {
      matrix.move(matrix.whole + row * matrix.cols + column, in_part + row * part_width);
    }
  }
};

template <class Unit>
struct FixedKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  Matrix<Unit> matrix;
  Sheet sheet;

  SIMT_DEVICE void run() const {
    const std::int64_t width = matrix.cols / matrix.parts.count;
    for (std::int64_t column = sheet.first_column(); column < matrix.cols; column += sheet.column_step()) {
      sheet.move_column(matrix, column, matrix.parts.items()[column / width].data + column % width, width);
    }
  }
};

template <class Unit>
struct VariableKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  Matrix<Unit> matrix;
  Sheet sheet;
  bool shared_offsets;

  SIMT_DEVICE void run() const {
    const Part<Unit>* parts = matrix.parts.items();
    auto* offsets = simt::shared_memory<std::int64_t>();
    if (shared_offsets) {
      for (unsigned i = simt::thread_index(); i <= matrix.parts.count; i += kThreads)
        offsets[i] = parts[i].first;
      simt::sync_block();
    }
    const auto offset_of = [&](unsigned part) { return shared_offsets ? offsets[part] : parts[part].first; };

    std::int64_t column = sheet.first_column();
    unsigned part =
        partition_point(1U, matrix.parts.count, [&](unsigned i) { return offset_of(i) <= column; }) - 1;
    for (; column < matrix.cols; column += sheet.column_step()) {
      while (offset_of(part + 1) <= column) ++part;
      sheet.move_column(matrix, column, parts[part].data + (column - offset_of(part)),
                        offset_of(part + 1) - offset_of(part));
    }
  }
};

}  // namespace

Status fixed(const Layout& layout, const Pointers& pointers, Execution& execution) {
  if (!layout.has_equal_widths()) return unsupported("fixed takes parts of equal width");
  with_matrix(layout, pointers, size_of(layout.dtype()), kClassicInline, execution,
              [&]<class Unit>(const Matrix<Unit>& matrix) {
                const Sheet sheet(matrix.rows, matrix.cols, execution.device());
                execution.launch({sheet.blocks_across * sheet.blocks_down, kThreads},
                                 FixedKernel<Unit>{matrix, sheet});
              });
  return {};
}

void variable(const Layout& layout, const Pointers& pointers, const PartsPolicy& policy,
              Execution& execution) {
  const std::size_t bytes = static_cast<std::size_t>(layout.filled_parts() + 1) * sizeof(std::int64_t);
  const bool shared = bytes < static_cast<std::size_t>(policy.shared_offset_bytes) &&
                      bytes <= execution.device().max_shared_bytes;
  with_matrix(layout, pointers, size_of(layout.dtype()), kClassicInline, execution,
              [&]<class Unit>(const Matrix<Unit>& matrix) {
                const Sheet sheet(matrix.rows, matrix.cols, execution.device());
                execution.launch({sheet.blocks_across * sheet.blocks_down, kThreads, shared ? bytes : 0},
                                 VariableKernel<Unit>{matrix, sheet, shared});
              });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::parts
