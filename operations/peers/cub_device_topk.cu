// cub::DeviceTopK, which came with CUB 3.2.
#include "operations/peers/support.cuh"

#if __has_include(<cub/device/device_topk.cuh>)
#define LOCKSTEP_HAS_DEVICE_TOPK
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_topk.cuh>
#endif

namespace lockstep::benchmarks {

#ifdef LOCKSTEP_HAS_DEVICE_TOPK
bool has_device_topk() {
  return true;
}

void device_topk(const plugin::Call& call) {
  call.set_chosen("device_topk");
  const plugin::Tensor data = call.input(0);
  const auto k = static_cast<int>(call.integer("k"));
  plugin::unsupported_unless(data.size() <= INT32_MAX, "this adapter counts in int");
  if (k == 0) return;
  const auto requirements = cuda::execution::require(cuda::execution::determinism::not_guaranteed,
                                                     cuda::execution::output_ordering::unsorted);
  const auto environment = cuda::std::execution::env{cuda::stream_ref{call.stream()}, requirements};
  Carver(call).run([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceTopK::MaxPairs(scratch, bytes, data.data<const float>(), call.output(0).data<float>(),
                                     thrust::counting_iterator<int>(0), call.output(1).data<int>(),
                                     static_cast<int>(data.size()), k, environment);
  });
}
#else
bool has_device_topk() {
  return false;
}

void device_topk(const plugin::Call& /*call*/) {
  plugin::unsupported_unless(false, "this CUB has no DeviceTopK");
}
#endif

}  // namespace lockstep::benchmarks
