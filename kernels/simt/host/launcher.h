// Runs the kernels of one call on the emulator: the twin of cuda/launcher.h.
#pragma once

#include <cstring>

#include "kernels/simt/base.h"
#include "kernels/simt/host/emulator.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {

inline Device current_device() {
  Device device{emulator::kMultiprocessors, emulator::card().max_shared_bytes};
  // More than so small a card could hold, so that a few rows get clusters of every size.
  for (unsigned size = 1; size <= emulator::card().max_cluster_size; ++size)
    device.resident_clusters[size] = static_cast<std::int16_t>(emulator::kMaxClusterSize / size);
  return device;
}

class Launcher {
 public:
  explicit Launcher(Stream stream) { emulator::set_schedule(reinterpret_cast<std::uintptr_t>(stream)); }

  template <class Kernel>
  void launch(const LaunchShape& shape, const Kernel& kernel) {
    static_assert(sizeof(Kernel) <= kMaxParameterBytes);
    if (!status_.ok() || shape.blocks == 0) return;
    const char* fault =
        emulator::run_grid({.blocks = shape.blocks,
                            .threads = shape.threads,
                            .max_threads = Kernel::kMaxThreads,
                            .shared_bytes = shape.shared_bytes,
                            .body = [](const void* erased) { static_cast<const Kernel*>(erased)->run(); },
                            .kernel = &kernel,
                            .cluster_size = shape.cluster_size});
    if (fault != nullptr) status_ = {StatusCode::LaunchFailed, fault};
  }

  void zero(void* address, std::size_t bytes) {
    enqueue([&] {
      if (bytes > 0) std::memset(address, 0, bytes);
    });
  }

  /// Kernels run one after another here.
  void spread_next() {}
  void overlap_next() {}

  /// Runs `step()`, the host twin of another library's work.
  template <class Step>
  void enqueue(Step step) {
    if (status_.ok()) step();
  }

  [[nodiscard]] Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
