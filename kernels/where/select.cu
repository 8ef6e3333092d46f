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
  simt::BoundedStore selected;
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

void select(const Mask& mask, const Output& output, Execution& execution) {
  const std::int64_t capacity = min_of(output.capacity, mask.size);
  const simt::BoundedStore selected{execution.scratch<std::int64_t>(capacity), capacity};
  with_unsigned(mask.word_bytes, [&]<class Word>(Word) {
    simt::Select<IsTrue<Word>> selection{mask.size, {mask}, selected, output.count};
    execution.run(selection);
  });
  execution.launch(
      execution.looping_grid(capacity, kThreads),
      CoordinatesKernel{selected, output.count, Axes<std::uint64_t>::of(output.shape), output.coordinates});
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::masks
