#include "harness/backend/cuda_probes.h"

#include <algorithm>
#include <cstdint>

namespace lockstep::harness::probes {
namespace {

constexpr unsigned kThreads = 256;

unsigned blocks_for(std::size_t bytes) {
  return static_cast<unsigned>(std::min<std::size_t>(bytes / (kThreads * sizeof(uint4)) + 1, 4096));
}

__device__ std::size_t first_item() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ std::size_t item_step() {
  return std::size_t{gridDim.x} * blockDim.x;
}

__global__ void compare_kernel(const __grid_constant__ Comparisons comparisons) {
  const auto [a, b, bytes, differs] = comparisons.at[blockIdx.y];
  const bool aligned =
      (reinterpret_cast<std::uintptr_t>(a) | reinterpret_cast<std::uintptr_t>(b)) % sizeof(uint4) == 0;
  const std::size_t vectors = aligned ? bytes / sizeof(uint4) : 0;
  bool same = true;
  for (std::size_t i = first_item(); i < vectors; i += item_step()) {
    const uint4 x = reinterpret_cast<const uint4*>(a)[i];
    const uint4 y = reinterpret_cast<const uint4*>(b)[i];
    same &= x.x == y.x && x.y == y.y && x.z == y.z && x.w == y.w;
  }
  for (std::size_t i = vectors * sizeof(uint4) + first_item(); i < bytes; i += item_step())
    same &= a[i] == b[i];
  if (__syncthreads_or(!same) != 0 && threadIdx.x == 0) *differs = 1;
}

__global__ void read_kernel(uint4* zeros, std::size_t vectors) {
  unsigned seen = 0;
  for (std::size_t i = first_item(); i < vectors; i += item_step()) {
    const uint4 vector = zeros[i];
    seen |= vector.x | vector.y | vector.z | vector.w;
  }
  if (seen != 0) zeros[0].x = seen;  // Never true, but the compiler cannot know.
}

__device__ std::uint64_t nanoseconds() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void hold_kernel(const volatile int* released, std::uint64_t limit) {
  const std::uint64_t start = nanoseconds();
  while (*released == 0 && nanoseconds() - start < limit) {
  }
}

__global__ void empty_kernel() {}

}  // namespace

void compare(const Comparisons& comparisons, Stream stream) {
  std::size_t most = 0;
  for (unsigned i = 0; i < comparisons.count; ++i) most = std::max(most, comparisons.at[i].bytes);
  compare_kernel<<<dim3(blocks_for(most), comparisons.count), kThreads, 0, stream>>>(comparisons);
}

void read_through(std::byte* zeros, std::size_t bytes, Stream stream) {
  read_kernel<<<blocks_for(bytes), kThreads, 0, stream>>>(reinterpret_cast<uint4*>(zeros),
                                                          bytes / sizeof(uint4));
}

void hold(const volatile int* released, std::uint64_t nanoseconds, Stream stream) {
  hold_kernel<<<1, 1, 0, stream>>>(released, nanoseconds);
}

void do_nothing(Stream stream) {
  empty_kernel<<<1, 1, 0, stream>>>();
}

}  // namespace lockstep::harness::probes
