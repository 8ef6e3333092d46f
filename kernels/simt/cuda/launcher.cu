#include "kernels/simt/cuda/launcher.h"

#include <optional>
#include <utility>

namespace lockstep::inline LOCKSTEP_TARGET::simt {
namespace {

constexpr std::size_t kDefaultSharedBytes = 49152;
constexpr unsigned kMaxPortableClusterSize = 8;

__global__ void cluster_probe() {}

/// Negative if there is none.
int current_ordinal() {
  int ordinal = 0;
  return cudaGetDevice(&ordinal) == cudaSuccess ? ordinal : -1;
}

/// The version that the code was compiled for counts, not the card's: older code lacks the instructions.
std::optional<bool> is_built_for_sm_90(const void* function) {
  cudaFuncAttributes attributes{};
  if (cudaFuncGetAttributes(&attributes, function) != cudaSuccess) return std::nullopt;
  return attributes.ptxVersion >= 90;
}

cudaLaunchAttribute cluster_attribute(unsigned size) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeClusterDimension;
  attribute.val.clusterDim = {size, 1, 1};
  return attribute;
}

/// A cluster must lie within one group of multiprocessors, and the groups differ from card to card.
void count_clusters(Device& device) {
  // A block that takes all the shared memory has its multiprocessor to itself.
  cudaFuncSetAttribute(cluster_probe, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       static_cast<int>(device.max_shared_bytes));
  cudaFuncSetAttribute(cluster_probe, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  for (unsigned size = 2; size <= kMaxClusterSize; ++size) {
    cudaLaunchAttribute cluster = cluster_attribute(size);
    const cudaLaunchConfig_t config{dim3(size), dim3(kWarpSize), device.max_shared_bytes,
                                    nullptr,    &cluster,        1};
    int count = 0;
    if (cudaOccupancyMaxActiveClusters(&count, cluster_probe, &config) != cudaSuccess) {
      cudaGetLastError();  // A size that this card lacks is no error of the caller's.
      return;
    }
    device.resident_clusters[size] = static_cast<std::int16_t>(count);
  }
}

std::optional<Device> query_device(int ordinal) {
  int multiprocessors = 0;
  int shared_bytes = 0;
  if (cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, ordinal) != cudaSuccess ||
      cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal) != cudaSuccess)
    return std::nullopt;
  const std::optional<bool> has_clusters = is_built_for_sm_90(reinterpret_cast<const void*>(&cluster_probe));
  if (!has_clusters) return std::nullopt;
  Device device{multiprocessors, static_cast<std::size_t>(shared_bytes)};
  device.resident_clusters[1] = static_cast<std::int16_t>(multiprocessors);
  if (*has_clusters) count_clusters(device);
  return device;
}

}  // namespace

Device current_device() {
  static constinit PerDevice<Device> devices;
  const int ordinal = current_ordinal();
  // If the query fails, the launch that follows reports the cause.
  return devices.get(ordinal, [ordinal] { return query_device(ordinal); })
      .value_or(Device{1, kDefaultSharedBytes, {0, 1}});
}

void Launcher::launch_function(const void* function, PerDevice<bool>& waits, const LaunchShape& shape,
                               const void* parameter) {
  bool independent = std::exchange(next_is_independent_, false);
  // A kernel that was to run beside this one must not run beside the one before.
  if (shape.blocks == 0) follows_own_kernel_ = false;
  if (!status_.ok() || shape.blocks == 0) return;
  if (shape.blocks > kMaxGridSize) return record(cudaErrorInvalidConfiguration);

  if (shape.shared_bytes > kDefaultSharedBytes) {
    // Always the maximum, so that host threads that launch different sizes cannot undercut each other.
    record(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                static_cast<int>(current_device().max_shared_bytes)));
  }
  if (shape.cluster_size > kMaxPortableClusterSize)
    record(cudaFuncSetAttribute(function, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  if (!status_.ok()) return;

  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchConfig_t config{};
  if (shape.cluster_size != 1) attributes[config.numAttrs++] = cluster_attribute(shape.cluster_size);
  if ((follows_own_kernel_ || (shape.starts_early && !independent)) &&
      waits.get(current_ordinal(), [function] { return is_built_for_sm_90(function); }).value_or(false)) {
    cudaLaunchAttribute& overlap = attributes[config.numAttrs++];
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
  }
  config.gridDim = dim3(static_cast<unsigned>(shape.blocks));
  config.blockDim = dim3(shape.threads);
  // nvcc may widen the read of an array's last element to a whole aligned vector.
  config.dynamicSmemBytes = (shape.shared_bytes + sizeof(uint4) - 1) / sizeof(uint4) * sizeof(uint4);
  config.stream = stream_;
  config.attrs = attributes;
  void* arguments[] = {&independent, const_cast<void*>(parameter)};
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
