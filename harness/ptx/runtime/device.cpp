// The device's properties, and errors.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "harness/ptx/runtime/runtime.h"

// Weak, so that the linker can still refuse a plugin for any other symbol that is missing.
#pragma weak lockstep_ptx_device_1

namespace lockstep::ptx::runtime {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

constexpr std::size_t kMemoryBytes = std::size_t{80} << 30;
constexpr int kClockKilohertz = 1'980'000;

cudaDeviceProp properties() {
  cudaDeviceProp card{};
  std::strcpy(card.name, "lockstep's PTX interpreter");
  card.major = 9;
  card.totalGlobalMem = kMemoryBytes;
  card.totalConstMem = card.regsPerBlock = card.regsPerMultiprocessor = 65536;
  card.multiProcessorCount = card::kMultiprocessors;
  card.warpSize = 32;
  card.maxThreadsPerBlock = card::kBlockThreads;
  card.maxThreadsPerMultiProcessor = card::kMultiprocessorThreads;
  card.maxBlocksPerMultiProcessor = card::kMultiprocessorBlocks;
  for (unsigned axis = 0; axis < 3; ++axis) {
    card.maxThreadsDim[axis] = static_cast<int>(card::kBlock[axis]);
    card.maxGridSize[axis] = static_cast<int>(card::kGrid[axis]);
  }
  card.sharedMemPerBlock = card::kDefaultSharedBytes;
  card.sharedMemPerBlockOptin = card::kSharedBytes;
  card.reservedSharedMemPerBlock = card::kReservedSharedBytes;
  card.sharedMemPerMultiprocessor = card::kSharedBytes + card::kReservedSharedBytes;
  card.l2CacheSize = 50 << 20;
  card.memoryBusWidth = 5120;
  card.concurrentKernels = card.asyncEngineCount = card.canMapHostMemory = card.unifiedAddressing =
      card.managedMemory = 1;
  card.concurrentManagedAccess = card.cooperativeLaunch = card.clusterLaunch = card.memoryPoolsSupported = 1;
  card.streamPrioritiesSupported = card.hostRegisterSupported = 1;
  return card;
}

struct Error {
  cudaError_t code;
  const char* name;
  const char* text;
};

const Error& error_of(cudaError_t code) {
  static constexpr Error kErrors[] = {
      {cudaErrorUnknown, "cudaErrorUnknown", "unknown error"},
      {cudaSuccess, "cudaSuccess", "no error"},
      {cudaErrorInvalidValue, "cudaErrorInvalidValue", "invalid argument"},
      {cudaErrorMemoryAllocation, "cudaErrorMemoryAllocation", "out of memory"},
      {cudaErrorInvalidConfiguration, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
      {cudaErrorInvalidSymbol, "cudaErrorInvalidSymbol", "invalid device symbol"},
      {cudaErrorInvalidDeviceFunction, "cudaErrorInvalidDeviceFunction", "invalid device function"},
      {cudaErrorInvalidDevice, "cudaErrorInvalidDevice", "invalid device ordinal"},
      {cudaErrorLaunchFailure, "cudaErrorLaunchFailure", "the interpreter has stopped"}};
  for (const Error& error : kErrors) {
    if (error.code == code) return error;
  }
  return kErrors[0];
}

}  // namespace

Device& device() {
  if (&lockstep_ptx_device_1 == nullptr) {
    std::fputs("this plugin needs a lockstep with the PTX interpreter, of the version that built it\n",
               stderr);
    std::_Exit(4);
  }
  return *lockstep_ptx_device_1();
}

cudaError_t result(cudaError_t error) {
  if (device().has_failed()) return cudaErrorLaunchFailure;
  if (error != cudaSuccess) last_error = error;
  return error;
}

cudaError_t lacks(const char* what) {
  device().lacks(what);
  return result();
}

}  // namespace lockstep::ptx::runtime

using namespace lockstep::ptx::runtime;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
cudaError_t cudaGetLastError() {
  return device().has_failed() ? cudaErrorLaunchFailure : std::exchange(last_error, cudaSuccess);
}
cudaError_t cudaPeekAtLastError() {
  return result(last_error);
}
const char* cudaGetErrorName(cudaError_t error) {
  return error_of(error).name;
}
const char* cudaGetErrorString(cudaError_t error) {
  return error_of(error).text;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return answer(count, 1);
}
cudaError_t cudaGetDevice(int* ordinal) {
  return answer(ordinal, 0);
}
cudaError_t cudaSetDevice(int ordinal) {
  return result(ordinal == 0 ? cudaSuccess : cudaErrorInvalidDevice);
}
cudaError_t cudaSetDeviceFlags(unsigned /*flags*/) {
  return result();
}
cudaError_t cudaDeviceSynchronize() {
  return result();
}
cudaError_t cudaDeviceReset() {
  return result();
}
cudaError_t cudaDeviceSetLimit(cudaLimit /*limit*/, std::size_t /*value*/) {
  return result();
}
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*preference*/) {
  return result();
}
cudaError_t cudaRuntimeGetVersion(int* version) {
  return answer(version, CUDART_VERSION);
}
cudaError_t cudaDriverGetVersion(int* version) {
  return answer(version, CUDART_VERSION);
}
extern "C" cudaError_t cudaProfilerStart() {
  return result();
}
extern "C" cudaError_t cudaProfilerStop() {
  return result();
}

cudaError_t cudaMemGetInfo(std::size_t* available, std::size_t* total) {
  answer(available, kMemoryBytes);
  return answer(total, kMemoryBytes);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* card, int ordinal) {
  return ordinal == 0 ? answer(card, properties()) : result(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  if (ordinal != 0) return result(cudaErrorInvalidDevice);
  static const cudaDeviceProp card = properties();
  static const std::pair<cudaDeviceAttr, std::size_t> values[] = {
      {cudaDevAttrComputeCapabilityMajor, card.major},
      {cudaDevAttrComputeCapabilityMinor, card.minor},
      {cudaDevAttrMultiProcessorCount, card.multiProcessorCount},
      {cudaDevAttrWarpSize, card.warpSize},
      {cudaDevAttrMaxThreadsPerBlock, card.maxThreadsPerBlock},
      {cudaDevAttrMaxThreadsPerMultiProcessor, card.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, card.maxBlocksPerMultiProcessor},
      {cudaDevAttrMaxBlockDimX, card.maxThreadsDim[0]},
      {cudaDevAttrMaxBlockDimY, card.maxThreadsDim[1]},
      {cudaDevAttrMaxBlockDimZ, card.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimX, card.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, card.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, card.maxGridSize[2]},
      {cudaDevAttrMaxSharedMemoryPerBlock, card.sharedMemPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, card.sharedMemPerBlockOptin},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, card.sharedMemPerMultiprocessor},
      {cudaDevAttrReservedSharedMemoryPerBlock, card.reservedSharedMemPerBlock},
      {cudaDevAttrTotalConstantMemory, card.totalConstMem},
      {cudaDevAttrMaxRegistersPerBlock, card.regsPerBlock},
      {cudaDevAttrMaxRegistersPerMultiprocessor, card.regsPerMultiprocessor},
      {cudaDevAttrL2CacheSize, card.l2CacheSize},
      {cudaDevAttrGlobalMemoryBusWidth, card.memoryBusWidth},
      {cudaDevAttrClockRate, kClockKilohertz},
      {cudaDevAttrMemoryClockRate, kClockKilohertz},
      {cudaDevAttrComputeMode, cudaComputeModeDefault},
      {cudaDevAttrIntegrated, 0},
      {cudaDevAttrPageableMemoryAccess, 0},
      {cudaDevAttrKernelExecTimeout, 0},
      {cudaDevAttrGpuOverlap, 1},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrManagedMemory, 1},
      {cudaDevAttrConcurrentManagedAccess, 1},
      {cudaDevAttrCanMapHostMemory, 1},
      {cudaDevAttrCooperativeLaunch, 1},
      {cudaDevAttrClusterLaunch, 1},
      {cudaDevAttrMemoryPoolsSupported, 1},
      {cudaDevAttrConcurrentKernels, 1}};
  for (const auto& [known, answered] : values) {
    if (known == attribute) return answer(value, answered);
  }
  char what[64];
  std::snprintf(what, sizeof(what), "attribute %d of cudaDeviceGetAttribute", static_cast<int>(attribute));
  return lacks(what);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
