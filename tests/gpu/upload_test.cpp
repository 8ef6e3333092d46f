// The CUDA backend on a stand-in for the runtime, which copies as late as CUDA's documentation allows.
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <vector>

#include "harness/backend/backend.h"

namespace {

std::vector<std::function<void()>> late_copies;

}  // namespace

// CMakeLists.txt links these in place of the runtime's functions.
extern "C" {

cudaError_t stand_in_succeed() {
  return cudaSuccess;
}

cudaError_t stand_in_allocate(void** memory, std::size_t bytes) {
  static std::vector<std::byte> pinned(bytes);
  *memory = pinned.data();
  return cudaSuccess;
}

cudaError_t stand_in_copy(void* target, const void* source, std::size_t bytes) {
  late_copies.emplace_back([=] { std::memcpy(target, source, bytes); });
  return cudaSuccess;
}

cudaError_t stand_in_synchronize() {
  for (const auto& copy : late_copies) copy();
  late_copies.clear();
  return cudaSuccess;
}
}

TEST(CudaBackend, HasReadAnUploadsSourceWhenItReturns) {
  const auto backend = lockstep::harness::make_cuda_backend(false);
  std::byte source{7};
  std::byte on_device{0};
  std::byte downloaded{0};
  backend->upload(&on_device, &source, 1);
  source = std::byte{9};
  backend->download(&downloaded, &on_device, 1);
  EXPECT_EQ(downloaded, std::byte{7});
}
