// Enqueues the kernels of one call on CUDA.
#pragma once

#include <cuda_runtime.h>

#include "kernels/simt/base.h"
#include "kernels/simt/per_device.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {

/// The current device. Without one, the least that any supported card offers, so that planning still works.
Device current_device();

template <class Kernel>
constexpr unsigned min_blocks() {
  if constexpr (requires { Kernel::kMinBlocks; }) {
    return Kernel::kMinBlocks;
  } else {
    return 1;
  }
}

// ptxas warns of a kernel that asks for more threads than a multiprocessor holds.
#if __CUDA_ARCH__ == 750
inline constexpr unsigned kResidentThreads = 1024;
#elif (__CUDA_ARCH__ > 800 && __CUDA_ARCH__ < 900) || __CUDA_ARCH__ >= 1100
inline constexpr unsigned kResidentThreads = 1536;
#else
inline constexpr unsigned kResidentThreads = 2048;
#endif

// The flag comes first: behind a large kernel, reading it would be a cache miss of its own.
template <class Kernel, unsigned MinBlocks = min_blocks<Kernel>()>
__global__ void __launch_bounds__(Kernel::kMaxThreads, MinBlocks* Kernel::kMaxThreads <= kResidentThreads
                                                           ? MinBlocks
                                                           : kResidentThreads / Kernel::kMaxThreads)
    run(const bool independent, const __grid_constant__ Kernel kernel) {
#if __CUDA_ARCH__ >= 900
  // Waiting for the predecessor comes first, so launching early hides latency and changes nothing else.
  if constexpr (!requires { Kernel::kWaitsItself; }) {
    if (!independent) cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
  }
#endif
  kernel.run();
#if __CUDA_ARCH__ >= 900
  // What follows waits for this kernel alone, so it must not end before its predecessor.
  if (independent && blockIdx.x + 1 == gridDim.x) cudaGridDependencySynchronize();
#endif
}

/// After the first failure every further step does nothing, so a sequence needs one check, at its end.
class Launcher {
 public:
  explicit Launcher(Stream stream) : stream_(stream) {}

  template <class Kernel>
  void launch(const LaunchShape& shape, const Kernel& kernel) {
    static_assert(sizeof(Kernel) <= kMaxParameterBytes);
    static constinit PerDevice<bool> waits;
    launch_function(reinterpret_cast<const void*>(&run<Kernel>), waits, shape, &kernel);
  }

  void zero(void* address, std::size_t bytes);

  /// Lets the next kernel start while the last one runs, and any that the last one was let to run beside.
  /// It must touch nothing that those write, and write nothing that they read.
  void overlap_next() { next_is_independent_ = true; }

  /// Keeps the next kernel from being made ready early. If it leaves room on the device, its blocks would
  /// otherwise crowd onto the multiprocessors that are free first.
  void spread_next() { follows_own_kernel_ = false; }

  /// Runs `step(stream)`, which enqueues work through another library and returns a cudaError_t.
  template <class Step>
  void enqueue(Step step) {
    if (status_.ok()) record(step(stream_));
    follows_own_kernel_ = false;
  }

  [[nodiscard]] Status status() const { return status_; }

 private:
  /// `waits` remembers whether the function, as it was compiled, waits for its predecessor.
  void launch_function(const void* function, PerDevice<bool>& waits, const LaunchShape& shape,
                       const void* parameter);
  void record(cudaError_t error);

  Stream stream_;
  Status status_;
  bool follows_own_kernel_ = false;
  bool next_is_independent_ = false;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
