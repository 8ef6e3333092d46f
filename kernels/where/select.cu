// Classic `select`: a library selection counts the true elements and lists their flat positions, and a second
// kernel turns those into coordinates.
#include "kernels/simt/select.h"

#include "kernels/where/mask.h"

namespace lockstep::inline LOCKSTEP_TARGET::masks {
namespace {

constexpr unsigned kThreads = 256;

template <class Word>
struct IsTrue {
  Mask mask;

  SIMT_HOST_DEVICE bool operator()(std::int64_t position) const {
    return mask.is_true(mask.load<Word>(position));
  }
};

struct CoordinatesKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  simt::AppendPosition selected;
  const std::int64_t* count;
  Axes<std::uint64_t> axes;
  std::int64_t* coordinates;

  SIMT_DEVICE void run() const {
    const std::int64_t rows = min_of(*count, selected.capacity);
    for (std::int64_t row = simt::grid_thread_index(); row < rows; row += simt::grid_thread_count()) {
      const auto flat = static_cast<std::uint64_t>(selected.positions[row]);
      for (unsigned axis = 0; axis < axes.rank; ++axis) {
        coordinates[row * axes.rank + axis] = static_cast<std::int64_t>(axes.at[axis].coordinate(flat));
      }
    }
  }
};

}  // namespace

void select(const Mask& mask, const Output& output, bool wide_positions, Execution& execution) {
  const std::int64_t capacity = min_of(output.capacity, mask.size);
  simt::AppendPosition selected{execution.scratch<std::int64_t>(capacity), capacity, nullptr};
  // A mask that the policy counts as huge is cut up as a huge one would be, whatever its size.
  const auto piece = min_of<std::int64_t>(ceil_div(mask.size, wide_positions ? 4 : 1), simt::kMaxSelectSize);
  for (std::int64_t first = 0; first < mask.size; first += piece) {
    const std::int64_t size = min_of(piece, mask.size - first);
    std::int64_t* count = first + size == mask.size ? output.count : execution.scratch<std::int64_t>(1);
    with_unsigned(mask.word_bytes, [&]<class Word>(Word) {
      simt::Select<IsTrue<Word>> selection{first, static_cast<int>(size), {mask}, selected, count};
      execution.run(selection);
    });
    selected.count_before = count;
  }
  execution.launch(
      execution.looping_grid(capacity, kThreads),
      CoordinatesKernel{selected, output.count, Axes<std::uint64_t>::of(output.shape), output.coordinates});
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::masks
