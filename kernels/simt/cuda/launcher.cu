#include "kernels/simt/cuda/launcher.h"

#include <array>
#include <mutex>
#include <utility>

namespace lockstep::inline LOCKSTEP_TARGET::simt {
namespace {

constexpr std::size_t kDefaultSharedBytes = 49152;
constexpr int kMaxDevices = 256;

__global__ void architecture_probe() {}

struct DeviceFacts {
  Device device{.multiprocessors = 1, .max_shared_bytes = kDefaultSharedBytes};
  bool can_overlap_launches = false;
};

DeviceFacts query(int ordinal) {
  int multiprocessors = 0;
  int shared_bytes = 0;
  cudaFuncAttributes probe{};
  if (cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, ordinal) != cudaSuccess ||
      cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal) !=
          cudaSuccess ||
      cudaFuncGetAttributes(&probe, architecture_probe) != cudaSuccess) {
    return {};  // The launch that follows reports the cause.
  }
  // The version that the code was compiled for counts: older code on a newer card lacks the wait.
  return {{multiprocessors, static_cast<std::size_t>(shared_bytes)}, probe.ptxVersion >= 90};
}

DeviceFacts current_facts() {
  static std::array<std::once_flag, kMaxDevices> queried;
  static std::array<DeviceFacts, kMaxDevices> facts;
  int ordinal = 0;
  if (cudaGetDevice(&ordinal) != cudaSuccess || ordinal >= kMaxDevices) return {};
  std::call_once(queried[ordinal], [ordinal] { facts[ordinal] = query(ordinal); });
  return facts[ordinal];
}

}  // namespace

Device current_device() {
  return current_facts().device;
}

void Launcher::launch_function(const void* function, const LaunchShape& shape, const void* parameter) {
  bool independent = std::exchange(next_is_independent_, false);
  // A kernel that was to run beside this one must not run beside the one before.
  if (shape.blocks == 0) follows_own_kernel_ = false;
  if (!status_.ok() || shape.blocks == 0) return;
  if (shape.blocks > kMaxGridSize) return record(cudaErrorInvalidConfiguration);

  const DeviceFacts facts = current_facts();
  if (shape.shared_bytes > kDefaultSharedBytes) {
    // Always the maximum, so that host threads that launch different sizes cannot undercut each other.
    record(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                static_cast<int>(facts.device.max_shared_bytes)));
    if (!status_.ok()) return;
  }

  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(shape.blocks));
  config.blockDim = dim3(shape.threads);
  // nvcc may widen the read of an array's last element to a whole aligned vector.
  config.dynamicSmemBytes = (shape.shared_bytes + sizeof(uint4) - 1) / sizeof(uint4) * sizeof(uint4);
  config.stream = stream_;
  config.attrs = &overlap;
  config.numAttrs = follows_own_kernel_ && facts.can_overlap_launches ? 1 : 0;
  void* arguments[] = {const_cast<void*>(parameter), &independent};
  record(cudaLaunchKernelExC(&config, function, arguments));
  follows_own_kernel_ = true;
}

void Launcher::zero(void* address, std::size_t bytes) {
  if (bytes > 0) enqueue([&](Stream stream) { return cudaMemsetAsync(address, 0, bytes, stream); });
}

void Launcher::record(cudaError_t error) {
  if (error != cudaSuccess) status_ = {StatusCode::LaunchFailed, cudaGetErrorString(error)};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
