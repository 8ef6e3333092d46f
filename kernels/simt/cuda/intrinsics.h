// Device-side primitives on CUDA.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/simt/base.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {

inline constexpr unsigned kAllLanes = 0xffffffffU;

SIMT_DEVICE unsigned thread_index() {
  return threadIdx.x;
}
SIMT_DEVICE unsigned block_index() {
  return blockIdx.x;
}
SIMT_DEVICE unsigned block_size() {
  return blockDim.x;
}
SIMT_DEVICE unsigned grid_size() {
  return gridDim.x;
}

SIMT_DEVICE std::byte* shared_bytes() {
  extern __shared__ __align__(16) std::byte dynamic_shared[];
  return dynamic_shared;
}

/// Every thread of the block must reach the same call.
SIMT_DEVICE void sync_block() {
  __syncthreads();
}
/// Orders memory accesses within the warp, which the other warp operations do not.
SIMT_DEVICE void sync_warp() {
  __syncwarp();
}

/// A kernel that has a member `kWaitsItself` starts while the stream's last one may still run. It calls this,
/// once or more, before it writes global memory or trusts what it read there, and in at least one block.
SIMT_DEVICE void wait_for_predecessor() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// Waits for the predecessor, and calls `load`. The compiler takes this for a loop, and so works out the
/// addresses before the wait.
template <class Load>
SIMT_DEVICE void load_after_predecessor(Load load) {
  SIMT_NO_UNROLL
  for (unsigned turn = 0; turn == 0 || turn < gridDim.y; ++turn) {
    wait_for_predecessor();
    load();
  }
}

// Block i is member i % cluster_size of its cluster. These three need a cluster of more than one block.

/// The first half of a barrier for every thread of the cluster. It publishes what the thread wrote to its own
/// block's shared memory, and nothing else, which spares it a fence over the whole device.
SIMT_DEVICE void arrive_in_cluster() {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "fence.release.sync_restrict::shared::cta.cluster;\n"
      "barrier.cluster.arrive.relaxed;" ::
          : "memory");
#endif
}
/// The second half. Each arrival needs one before the next.
SIMT_DEVICE void wait_for_cluster() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.wait;" ::: "memory");
#endif
}
/// What lies in another member's shared memory where `own` does in this block's. Read it only between two
/// barriers of the cluster: before the first that block may not have started, and after the last it may end.
template <class T>
SIMT_DEVICE const T* in_cluster_member(const T* own, [[maybe_unused]] unsigned member) {
#if __CUDA_ARCH__ >= 900
  return static_cast<const T*>(__cluster_map_shared_rank(own, member));
#else
  return own;
#endif
}

/// `value` as lane `source` holds it. T is an integer or a float of 4 or 8 bytes.
template <class T>
SIMT_DEVICE T shuffle(T value, unsigned source) {
  return __shfl_sync(kAllLanes, value, static_cast<int>(source));
}

template <class T>
SIMT_DEVICE T shuffle_xor(T value, unsigned distance) {
  return __shfl_xor_sync(kAllLanes, value, static_cast<int>(distance));
}

/// `value` from `distance` lanes below; lanes with none below keep their own.
template <class T>
SIMT_DEVICE T shuffle_up(T value, unsigned distance) {
  return __shfl_up_sync(kAllLanes, value, distance);
}

/// `value` plus that of the lane `distance` below, if there is one.
SIMT_DEVICE std::uint32_t add_from_below(std::uint32_t value, unsigned distance) {
  asm volatile(
      "{.reg .b32 below; .reg .pred exists;\n"
      "shfl.sync.up.b32 below|exists,%0,%1,0,-1;\n"
      "@exists add.u32 %0,%0,below;}"
      : "+r"(value)
      : "r"(distance));
  return value;
}

/// A bit for each lane whose predicate holds.
SIMT_DEVICE unsigned ballot(bool predicate) {
  return __ballot_sync(kAllLanes, predicate);
}

SIMT_DEVICE std::uint32_t warp_max(std::uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kAllLanes, value);
#else
  for (unsigned distance = 1; distance < kWarpSize; distance *= 2) {
    value = max(value, shuffle_xor(value, distance));
  }
  return value;
#endif
}

SIMT_DEVICE std::uint32_t warp_sum(std::uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kAllLanes, value);
#else
  for (unsigned distance = 1; distance < kWarpSize; distance *= 2) value += shuffle_xor(value, distance);
  return value;
#endif
}

/// CUDA's name for an unsigned integer as wide as T.
template <class T>
using AtomicWord = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

/// The atomics are relaxed, take unsigned integers of 4 or 8 bytes, and return the old value. This one takes
/// floats too.
template <class T>
SIMT_DEVICE T atomic_add(T* address, std::type_identity_t<T> value) {
  using Word = std::conditional_t<std::is_floating_point_v<T>, T, AtomicWord<T>>;
  return atomicAdd(reinterpret_cast<Word*>(address), Word{value});
}

template <class T>
SIMT_DEVICE T atomic_max(T* address, std::type_identity_t<T> value) {
  return atomicMax(reinterpret_cast<AtomicWord<T>*>(address), AtomicWord<T>{value});
}

// The next two are relaxed atomics of the device's scope. They are spelt in PTX, since <cuda/atomic> would
// add four seconds to the compiling of every file.

/// The register that PTX holds a T in.
template <class T>
using Register = std::conditional_t<sizeof(T) == 8, std::uint64_t,
                                    std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint16_t>>;

/// Reads a word of global memory that another block may be about to write.
template <class T>
SIMT_DEVICE T poll(T* address) {
  static_assert(sizeof(T) <= 8);
  Register<T> bits;
  if constexpr (sizeof(T) == 1)
    asm volatile("ld.relaxed.gpu.b8 %0,[%1];" : "=h"(bits) : "l"(address) : "memory");
  if constexpr (sizeof(T) == 2)
    asm volatile("ld.relaxed.gpu.b16 %0,[%1];" : "=h"(bits) : "l"(address) : "memory");
  if constexpr (sizeof(T) == 4)
    asm volatile("ld.relaxed.gpu.b32 %0,[%1];" : "=r"(bits) : "l"(address) : "memory");
  if constexpr (sizeof(T) == 8)
    asm volatile("ld.relaxed.gpu.b64 %0,[%1];" : "=l"(bits) : "l"(address) : "memory");
  std::remove_cv_t<T> value;
  memcpy(&value, &bits, sizeof(T));
  return value;
}

/// Writes a word of global memory that other blocks may poll or write at the same time.
template <class T>
SIMT_DEVICE void publish(T* address, std::type_identity_t<T> value) {
  static_assert(sizeof(T) <= 8);
  Register<T> bits = 0;
  memcpy(&bits, &value, sizeof(T));
  if constexpr (sizeof(T) == 1)
    asm volatile("st.relaxed.gpu.b8 [%0],%1;" ::"l"(address), "h"(bits) : "memory");
  if constexpr (sizeof(T) == 2)
    asm volatile("st.relaxed.gpu.b16 [%0],%1;" ::"l"(address), "h"(bits) : "memory");
  if constexpr (sizeof(T) == 4)
    asm volatile("st.relaxed.gpu.b32 [%0],%1;" ::"l"(address), "r"(bits) : "memory");
  if constexpr (sizeof(T) == 8)
    asm volatile("st.relaxed.gpu.b64 [%0],%1;" ::"l"(address), "l"(bits) : "memory");
}

/// A store that other threads may make to the same place, where it does not matter whose bytes stay.
template <class T>
SIMT_DEVICE void store_contended(T* address, const T& value) {
  *address = value;
}

/// Asks the L2 cache to fetch the aligned runs of 16 bytes in a stretch of global memory. One thread can ask
/// for many kilobytes. Before sm_90 it does nothing.
SIMT_DEVICE void prefetch([[maybe_unused]] const void* first, [[maybe_unused]] std::uint32_t bytes) {
#if __CUDA_ARCH__ >= 900
  const std::uint32_t lead = (0 - reinterpret_cast<std::uintptr_t>(first)) % 16;
  if (bytes < lead + 16) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0],%1;" ::"l"(static_cast<const char*>(first) + lead),
               "r"((bytes - lead) / 16 * 16));
#endif
}

SIMT_DEVICE unsigned popcount(std::uint32_t bits) {
  return static_cast<unsigned>(__popc(bits));
}
/// The position of the lowest set bit. `bits` must not be 0.
SIMT_DEVICE unsigned lowest_bit(std::uint32_t bits) {
  return static_cast<unsigned>(__ffs(bits) - 1);
}
SIMT_DEVICE unsigned bit_width(std::uint32_t bits) {
  return 32U - static_cast<unsigned>(__clz(bits));
}
SIMT_DEVICE unsigned bit_width(std::uint64_t bits) {
  return 64U - static_cast<unsigned>(__clzll(bits));
}

/// The upper half of the full product.
SIMT_DEVICE std::uint32_t multiply_high(std::uint32_t a, std::uint32_t b) {
  return __umulhi(a, b);
}
SIMT_DEVICE std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
  return __umul64hi(a, b);
}

// The next three change no result, only the machine code.

/// Keeps the compiler from putting the loads before it off until their values are used.
SIMT_DEVICE void start_loads() {
  __syncwarp(__activemask());
}

/// A pointer to global memory, which the compiler then keeps, and does not work out again for each access.
template <class T>
SIMT_DEVICE T* kept(T* pointer) {
  std::size_t address = __cvta_generic_to_global(pointer);
  asm("" : "+l"(address));
  return static_cast<T*>(__cvta_global_to_generic(address));
}

/// `sum + Factor * value`, on the multipliers. Comparisons, logic and plain sums all share one other pipe,
/// which takes only half a warp a cycle. The grid's height of 1 hides the factor from the compiler.
template <int Factor>
SIMT_DEVICE std::uint32_t add_multiple(std::uint32_t sum, std::uint32_t value) {
  asm("mad.lo.u32 %0,%1,%2,%0;" : "+r"(sum) : "r"(value), "r"(gridDim.y + static_cast<unsigned>(Factor - 1)));
  return sum;
}

/// Names a rare branch, so that tests on the emulator can show that they reach it. It costs nothing here.
template <MarkName Name>
SIMT_DEVICE void mark() {}

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
