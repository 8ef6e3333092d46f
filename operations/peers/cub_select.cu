// `where` on cub::DeviceSelect, with the coordinates written by its output iterator.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>

#include <cub/device/device_select.cuh>

#include "operations/peers/support.cuh"

namespace lockstep::benchmarks {
namespace {

struct WriteCoordinates {
  std::int64_t* coordinates;
  std::int64_t capacity;
  int cols;  ///< 0 for a mask of rank 1.

  __host__ __device__ void operator()(std::int64_t row, int flat) const {
    if (row >= capacity) return;
    if (cols == 0) {
      coordinates[row] = flat;
    } else {
      *reinterpret_cast<longlong2*>(coordinates + 2 * row) = {flat / cols, flat % cols};
    }
  }
};

void select(const plugin::Call& call) {
  const plugin::Tensor mask = call.input(0);
  const WriteCoordinates write{call.output(0).data<std::int64_t>(), call.integer("capacity"),
                               mask.rank() == 1 ? 0 : static_cast<int>(mask.cols())};
  call.set_chosen("select");
  Carver(call).run([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(scratch, bytes, thrust::counting_iterator<int>(0),
                                      mask.data<const bool>(), thrust::make_tabulate_output_iterator(write),
                                      call.output(1).data<std::int64_t>(), mask.size(), call.stream());
  });
}

}  // namespace

plugin::Operation cub_where() {
  return {
      "where",
      select,
      {"auto"},
      R"({"dtypes":"bool","rank":[1,2],"size":{"max":2147483647},"alignment":16,"rejects_bad_input":false})"};
}

}  // namespace lockstep::benchmarks
