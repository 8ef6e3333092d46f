#include <cstring>
#include <lockstep/plugin.hpp>
#include <utility>

#include "operations/mutants/mutants.h"

#ifdef LOCKSTEP_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace lockstep::properties {
namespace {

using Run = CallMutant::Run;

std::size_t bytes_of(const lockstep_tensor& raw) {
  const plugin::Tensor tensor(raw);
  return static_cast<std::size_t>(tensor.size() * size_of(tensor.dtype()));
}

void zero_byte(void* base, std::size_t offset, [[maybe_unused]] const lockstep_call& call,
               lockstep_backend backend) {
  void* address = static_cast<char*>(base) + offset;
  if (backend == LOCKSTEP_BACKEND_HOST) std::memset(address, 0, 1);
#ifdef LOCKSTEP_WITH_CUDA
  if (backend == LOCKSTEP_BACKEND_CUDA)
    cudaMemsetAsync(address, 0, 1, static_cast<cudaStream_t>(call.stream));
#endif
}

lockstep_result input_used_as_scratch(const Run& real, lockstep_call call, lockstep_backend backend) {
  const lockstep_result result = real(call);
  if (bytes_of(call.inputs[1]) > 0) zero_byte(call.inputs[1].data, 0, call, backend);
  return result;
}

lockstep_result odd_output_rounded_up(const Run& real, lockstep_call call, lockstep_backend backend) {
  if (const std::size_t bytes = bytes_of(call.outputs[0]); bytes % 4 != 0)
    zero_byte(call.outputs[0].data, bytes, call, backend);
  return real(call);
}

lockstep_result result_cached_by_address(const Run& real, lockstep_call call, lockstep_backend /*backend*/) {
  static std::pair<const void*, std::string> last;
  const std::pair<const void*, std::string> key{call.inputs[0].data, call.algorithm};
  return std::exchange(last, key) == key ? LOCKSTEP_OK : real(call);
}

/// As when a table needs more than 48 KiB of shared memory, and nobody looks at the launch's error.
lockstep_result failed_launch_unnoticed(const Run& real, lockstep_call call, lockstep_backend /*backend*/) {
  return bytes_of(call.inputs[1]) > 49152 ? LOCKSTEP_OK : real(call);
}

#ifdef LOCKSTEP_WITH_CUDA
lockstep_result default_stream(const Run& real, lockstep_call call, lockstep_backend /*backend*/) {
  call.stream = nullptr;
  return real(call);
}

lockstep_result count_read_on_the_host(const Run& real, lockstep_call call, lockstep_backend /*backend*/) {
  const lockstep_result result = real(call);
  cudaStreamSynchronize(static_cast<cudaStream_t>(call.stream));
  return result;
}

lockstep_result one_workspace_for_all_calls(const Run& real, lockstep_call call,
                                            lockstep_backend /*backend*/) {
  constexpr std::size_t kBytes = std::size_t{64} << 20;
  static void* shared = nullptr;
  if (shared == nullptr) cudaMalloc(&shared, kBytes);
  if (call.workspace_bytes <= kBytes) call.workspace = shared;
  return real(call);
}
#endif

}  // namespace

const std::vector<CallMutant>& call_mutants() {
  static const std::vector<CallMutant> all{
      {"input_used_as_scratch", "dynamic_partition", false, input_used_as_scratch},
      {"odd_output_rounded_up", "concat", false, odd_output_rounded_up},
      {"result_cached_by_address", "segmented_topk", false, result_cached_by_address},
      {"failed_launch_unnoticed", "bucketize", false, failed_launch_unnoticed},
#ifdef LOCKSTEP_WITH_CUDA
      {"default_stream", "searchsorted", true, default_stream},
      {"count_read_on_the_host", "where", true, count_read_on_the_host},
      {"one_workspace_for_all_calls", "topk", true, one_workspace_for_all_calls},
#endif
  };
  return all;
}

}  // namespace lockstep::properties
