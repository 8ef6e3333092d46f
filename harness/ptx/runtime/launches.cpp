// Kernels and variables, as the host's side of nvcc's output registers and launches them.
#include <map>
#include <vector>

#include "harness/ptx/runtime/runtime.h"

using namespace lockstep::ptx;
using namespace lockstep::ptx::runtime;
using std::size_t;

namespace {

struct Symbol {
  const char* text;
  const char* name;
};

/// By the address that stands for it on the host. It is filled while the plugin loads.
std::map<const void*, Symbol>& symbols() {
  static auto* const by_address = new std::map<const void*, Symbol>;
  return *by_address;
}

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  cudaStream_t stream;
};

/// A launch's arguments may themselves launch.
thread_local std::vector<Configuration> configurations;

/// Calls `action` with the kernel, unless there is none.
template <class Action>
cudaError_t with_kernel(const void* function, Action action) {
  const auto symbol = symbols().find(function);
  Kernel* kernel =
      symbol != symbols().end() ? device().kernel(symbol->second.text, symbol->second.name) : nullptr;
  return kernel != nullptr ? action(*kernel) : result(cudaErrorInvalidDeviceFunction);
}

LaunchShape shape_of(dim3 grid, dim3 block, size_t shared_bytes, bool is_cooperative = false) {
  return {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, {}, shared_bytes, is_cooperative};
}

LaunchShape shape_of(const cudaLaunchConfig_t& config) {
  LaunchShape shape = shape_of(config.gridDim, config.blockDim, config.dynamicSmemBytes);
  // The other attributes are about speed.
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    const cudaLaunchAttributeValue& value = config.attrs[i].val;
    if (config.attrs[i].id == cudaLaunchAttributeCooperative) shape.is_cooperative = value.cooperative != 0;
    if (config.attrs[i].id == cudaLaunchAttributeClusterDimension)
      shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  }
  return shape;
}

cudaError_t launch(const void* function, const LaunchShape& shape, void** arguments) {
  // Code that is right on a card may launch nothing, and pass over the error.
  if (volume(shape.grid) == 0 || volume(shape.block) == 0) return result(cudaErrorInvalidConfiguration);
  return with_kernel(function, [&](const Kernel& kernel) {
    device().launch(kernel, shape, arguments);
    return result();
  });
}

}  // namespace

void* runtime::address_of_symbol(const void* symbol) {
  const auto found = symbols().find(symbol);
  return found != symbols().end() ? device().variable(found->second.text, found->second.name) : nullptr;
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

/// By this the command knows a plugin for the interpreter.
[[gnu::visibility("default")]] extern const int lockstep_ptx_plugin = 1;

/// A module's handle is its text.
void** lockstep_ptx_register(const char* text) {
  device().announce(text);
  return reinterpret_cast<void**>(const_cast<char*>(text));
}
void __cudaRegisterFatBinaryEnd(const char* /*text*/) {}
void __cudaUnregisterFatBinary(const char* /*text*/) {}
char __cudaInitModule(const char* /*text*/) {
  return 1;
}

void __cudaRegisterFunction(const char* text, const void* on_host, const char* name, ...) {
  symbols()[on_host] = {text, name};
}
void __cudaRegisterVar(const char* text, const void* on_host, const char* /*on_device*/, const char* name,
                       ...) {
  symbols()[on_host] = {text, name};
}
void __cudaRegisterManagedVar(const char* text, void** pointer, const char* /*on_device*/, const char* name,
                              ...) {
  *pointer = device().variable(text, name);
  symbols()[*pointer] = {text, name};
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream) {
  if (configurations.empty()) return result(cudaErrorInvalidConfiguration);
  const Configuration last = configurations.back();
  configurations.pop_back();
  *grid = last.grid;
  *block = last.block;
  *shared_bytes = last.shared_bytes;
  *stream = last.stream;
  return cudaSuccess;
}

/// A kernel's handle is its address on the host.
cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  *kernel = function;
  return cudaSuccess;
}
cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

}  // extern "C"

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t /*stream*/) {
  return launch(function, shape_of(grid, block, shared_bytes), arguments);
}
cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t /*stream*/) {
  return launch(function, shape_of(grid, block, shared_bytes, true), arguments);
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return launch(function, shape_of(*config), arguments);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return with_kernel(function, [&](const Kernel& kernel) {
    *attributes = {};
    attributes->ptxVersion = kernel.target;
    attributes->binaryVersion = 90;
    attributes->maxThreadsPerBlock = static_cast<int>(kernel.max_threads);
    attributes->numRegs = 32;
    attributes->sharedSizeBytes = kernel.static_shared_bytes;
    attributes->localSizeBytes = kernel.local_bytes;
    return answer(&attributes->maxDynamicSharedSizeBytes, kernel.max_dynamic_shared_bytes.load());
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return with_kernel(function, [&](Kernel& kernel) {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      if (value < 0 || static_cast<size_t>(value) + kernel.static_shared_bytes > card::kSharedBytes)
        return result(cudaErrorInvalidValue);
      kernel.max_dynamic_shared_bytes = static_cast<size_t>(value);
    } else if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
      kernel.allows_large_clusters = value != 0;
    } else if (attribute != cudaFuncAttributePreferredSharedMemoryCarveout &&
               attribute != cudaFuncAttributeClusterSchedulingPolicyPreference) {
      return lacks("a cluster's size from cudaFuncSetAttribute");
    }
    return result();
  });
}
cudaError_t cudaFuncSetCacheConfig(const void* /*function*/, cudaFuncCache /*preference*/) {
  return result();
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared_bytes) {
  return with_kernel(function, [&](const Kernel& kernel) {
    const auto size = static_cast<unsigned>(threads);
    return answer(blocks, size > kernel.max_threads
                              ? 0
                              : card::occupancy(size, shared_bytes + kernel.static_shared_bytes));
  });
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}
/// At least one, or code for clusters larger than the few multiprocessors would never be tested.
cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                           const cudaLaunchConfig_t* config) {
  return with_kernel(function, [&](const Kernel& kernel) {
    const LaunchShape shape = shape_of(*config);
    const unsigned blocks =
        card::kMultiprocessors *
        card::occupancy(volume(shape.block), shape.shared_bytes + kernel.static_shared_bytes);
    return answer(clusters, blocks == 0 ? 0
                                        : std::max<std::uint64_t>(
                                              blocks / std::max<std::uint64_t>(volume(shape.cluster), 1), 1));
  });
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
