// Backends and device buffers for tests.
#pragma once

#include <gtest/gtest.h>
#include <lockstep/call.h>

#include <vector>

#include "harness/backend/backend.h"

namespace lockstep::testing {

/// Null if it is the GPU and there is none.
harness::Backend* open_backend(lockstep_backend kind);

/// For tests that are built once for the emulator and once for the GPU.
template <lockstep_backend Kind>
class BackendTest : public ::testing::Test {
 protected:
  void SetUp() override {
    backend = open_backend(Kind);
    if (backend == nullptr) GTEST_SKIP() << "needs a GPU";
  }

  template <class T>
  T* to_device(const std::vector<T>& values) {
    const std::size_t bytes = values.size() * sizeof(T);
    std::byte* memory = held_.emplace_back(backend->allocate(bytes)).get();
    backend->upload(memory, reinterpret_cast<const std::byte*>(values.data()), bytes);
    return reinterpret_cast<T*>(memory);
  }

  template <class T>
  T* allocate(std::size_t count) {
    return reinterpret_cast<T*>(held_.emplace_back(backend->allocate(count * sizeof(T))).get());
  }

  template <class T>
  std::vector<T> to_host(const T* values, std::size_t count) {
    std::vector<T> copy(count);
    backend->download(reinterpret_cast<std::byte*>(copy.data()), reinterpret_cast<const std::byte*>(values),
                      count * sizeof(T));
    return copy;
  }

  Workspace workspace(std::size_t bytes) { return {allocate<std::byte>(bytes), bytes}; }
  Stream stream() { return static_cast<Stream>(backend->stream()); }

  harness::Backend* backend = nullptr;

 private:
  std::vector<harness::DeviceMemory> held_;
};

#ifdef LOCKSTEP_EMULATED
#define LOCKSTEP_ON_TARGET(suite) Emulated##suite
using TargetTest = BackendTest<LOCKSTEP_BACKEND_HOST>;
#else
#define LOCKSTEP_ON_TARGET(suite) Gpu##suite
using TargetTest = BackendTest<LOCKSTEP_BACKEND_CUDA>;
#endif

}  // namespace lockstep::testing
