#pragma once

#include <cuda_runtime.h>

#include <stdexcept>

#include "operations/peers/adapters.h"

namespace lockstep::benchmarks {

inline void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

/// Hands out a call's workspace. While planning it gives null pointers and records the size.
class Carver {
 public:
  explicit Carver(const plugin::Call& call) : call_(&call) {}

  template <class T>
  T* take(std::size_t count) {
    const std::size_t offset = used_;
    used_ += (count * sizeof(T) / 256 + 1) * 256;
    if (call_->planning()) call_->set_workspace_bytes(used_);
    return call_->planning() ? nullptr
                             : reinterpret_cast<T*>(static_cast<char*>(call_->workspace().data) + offset);
  }

  /// CUB's two steps: `primitive(scratch, bytes)` sizes its scratch when that is null, and otherwise runs.
  template <class Primitive>
  void run(Primitive primitive) {
    std::size_t bytes = 0;
    check(primitive(nullptr, bytes));
    if (void* scratch = take<char>(bytes)) check(primitive(scratch, bytes));
  }

 private:
  const plugin::Call* call_;
  std::size_t used_ = 0;
};

}  // namespace lockstep::benchmarks
