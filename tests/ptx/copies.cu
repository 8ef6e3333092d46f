// Many ways to copy an array, in plain CUDA. Those under "wrong" each have one bug, and a comment marks every
// line that its finding must name. Those under "right" do what looks like a bug and is none.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <lockstep/operation.hpp>
#include <map>

namespace cg = cooperative_groups;

constexpr int kSize = 128;
using Kernel = void (*)(const int* in, int* out, int* scratch);
#define KERNEL(name) __global__ void name(const int* in, int* out, int* scratch)

namespace wrong {

KERNEL(reads_past_the_end) {
  scratch[threadIdx.x] = in[threadIdx.x + 1];  // reads_past_the_end
  out[threadIdx.x] = in[threadIdx.x];
}

KERNEL(writes_past_shared) {
  extern __shared__ int tile[];
  tile[threadIdx.x + 1] = in[threadIdx.x];  // writes_past_shared
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x + 1];
}

KERNEL(misaligned) {
  if (threadIdx.x == 0) *reinterpret_cast<int2*>(scratch + 1) = {in[0], in[1]};  // misaligned
  out[threadIdx.x] = in[threadIdx.x];
}

KERNEL(no_barrier) {
  __shared__ int tile[kSize];
  tile[threadIdx.x] = in[threadIdx.x];            // no_barrier
  scratch[threadIdx.x] = tile[threadIdx.x ^ 32];  // no_barrier
  out[threadIdx.x] = in[threadIdx.x];
}

KERNEL(no_second_barrier) {
  __shared__ int tile[kSize];
  tile[threadIdx.x] = 1;
  __syncthreads();
  scratch[threadIdx.x] = tile[threadIdx.x ^ 64];  // no_second_barrier
  tile[threadIdx.x] = 2;                          // no_second_barrier
  __syncthreads();
  out[threadIdx.x] = in[threadIdx.x] + tile[0] - 2;
}

KERNEL(no_syncwarp) {
  __shared__ int tile[kSize];
  tile[threadIdx.x ^ 1] = in[threadIdx.x ^ 1];  // no_syncwarp
  out[threadIdx.x] = tile[threadIdx.x];         // no_syncwarp
}

KERNEL(counts_before_zeroing) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;  // counts_before_zeroing
  atomicAdd(&count, 1);             // counts_before_zeroing
  __syncthreads();
  scratch[threadIdx.x] = count;
  out[threadIdx.x] = in[threadIdx.x];
}

KERNEL(blocks_collide) {
  scratch[threadIdx.x] = blockIdx.x;  // blocks_collide
  out[threadIdx.x] = in[threadIdx.x];
}

KERNEL(no_fence) {
  __shared__ bool is_last;
  scratch[1 + blockIdx.x * kSize + threadIdx.x] = in[threadIdx.x];  // no_fence
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(scratch, 1) == gridDim.x - 1;
  __syncthreads();
  if (is_last) out[threadIdx.x] = scratch[1 + (blockIdx.x ^ 1) * kSize + threadIdx.x];  // no_fence
}

KERNEL(unwritten_output) {
  const int sum = scratch[1 + threadIdx.x];  // unwritten_output
  out[threadIdx.x] = sum + in[threadIdx.x];  // unwritten_output
}

KERNEL(unwritten_address) {
  const int index = scratch[1 + threadIdx.x] & 1;  // unwritten_address
  out[threadIdx.x] = in[threadIdx.x ^ index];      // unwritten_address
}

KERNEL(unwritten_branch) {
  __shared__ int flags[kSize];
  if (threadIdx.x < kSize / 2) flags[threadIdx.x] = in[0];
  __syncthreads();
  if (flags[threadIdx.x] == 7) atomicAdd(scratch, 1);  // unwritten_branch
  out[threadIdx.x] = in[threadIdx.x];
}

KERNEL(copy_not_awaited) {
  __shared__ int tile[kSize];
  __pipeline_memcpy_async(tile + threadIdx.x, in + threadIdx.x, sizeof(int));
  __pipeline_commit();
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];  // copy_not_awaited
}

KERNEL(divergent_barrier) {
  if (threadIdx.x % 2 == 0) {
    scratch[threadIdx.x] = 1;
    __syncthreads();  // divergent_barrier
  }
  out[threadIdx.x] = in[threadIdx.x];
  __syncthreads();  // divergent_barrier
}

KERNEL(lane_not_in_mask) {
  out[threadIdx.x] = in[threadIdx.x];
  __syncwarp(0xffff + scratch[0]);  // lane_not_in_mask
}

KERNEL(mask_too_wide) {
  if (threadIdx.x % 32 < 16)
    scratch[threadIdx.x] = __shfl_xor_sync(~0U, in[threadIdx.x], 1);  // mask_too_wide
  __syncthreads();                                                    // mask_too_wide
  out[threadIdx.x] = in[threadIdx.x];
}

KERNEL(waits_for_ever) {
  while (atomicAdd(scratch, 0) == 0) continue;  // waits_for_ever
  out[threadIdx.x] = in[threadIdx.x];
}

KERNEL(too_many_threads) {  // too_many_threads
  out[threadIdx.x % kSize] = in[threadIdx.x % kSize];
}

}  // namespace wrong

KERNEL(not_implemented) {
  asm volatile("vabsdiff4.u32.u32.u32 %0, %1, %1, %1;"
               : "=r"(out[threadIdx.x])
               : "r"(in[threadIdx.x]));  // not_implemented
}

namespace right {

KERNEL(last_block) {
  __shared__ bool is_last;
  scratch[1 + blockIdx.x * kSize + threadIdx.x] = in[threadIdx.x];
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(scratch, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  out[threadIdx.x] = scratch[1 + (blockIdx.x ^ 1) * kSize + threadIdx.x];
  if (threadIdx.x == 0) scratch[0] = 0;
}

KERNEL(lock_in_a_warp) {
  __shared__ int lock, count;
  if (threadIdx.x == 0) lock = count = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  __threadfence_block();
  const int place = count++;
  __threadfence_block();
  atomicExch(&lock, 0);
  out[place] = in[place];
}

KERNEL(all_store_the_same) {
  __shared__ int first;
  first = in[0];
  scratch[1] = 1;
  out[threadIdx.x] = threadIdx.x == 0 ? first : in[threadIdx.x];
}

__device__ void store_contended(int* place, int value) {
  *place = value;
}

KERNEL(means_its_race) {
  store_contended(scratch + 1, threadIdx.x);
  out[threadIdx.x] = in[threadIdx.x];
}

KERNEL(masks_off_the_unwritten) {
  reinterpret_cast<volatile char*>(scratch + 1 + threadIdx.x)[0] = 0;
  out[threadIdx.x] = in[threadIdx.x + (reinterpret_cast<volatile int*>(scratch)[1 + threadIdx.x] & 0xff)];
}

KERNEL(leaves_before_a_barrier) {
  __shared__ int tile[kSize];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  if (threadIdx.x >= 40) return;
  __syncthreads();
  for (unsigned i = threadIdx.x; i < kSize; i += 40) out[i] = tile[i];
}

KERNEL(tiles_meet_apart) {
  __shared__ int tile[kSize];
  const auto eight = cg::tiled_partition<8>(cg::this_thread_block());
  tile[threadIdx.x ^ 7] = in[threadIdx.x ^ 7];
  if (threadIdx.x % 2 == 0) {
    scratch[1 + threadIdx.x] = 0;
    eight.sync();
  } else {
    eight.sync();
  }
  out[threadIdx.x] = tile[threadIdx.x];
}

__device__ __noinline__ int plus(int a, int b) {
  return a + b;
}
__device__ __noinline__ int minus(int a, int b) {
  return a - b;
}
__device__ int (*functions[])(int, int) = {plus, minus};

KERNEL(calls) {
  int own[4];
  for (unsigned i = 0; i < 4; ++i)
    own[(i + threadIdx.x) % 4] = functions[threadIdx.x % 2](in[threadIdx.x], i);
  if (scratch[0] != 0) {
    out[0] = 0;  // unreached
  }
  out[threadIdx.x] = minus(own[(threadIdx.x + scratch[0]) % 4], 0);
}

KERNEL(whole_grid) {
  scratch[1 + blockIdx.x * kSize + threadIdx.x] = in[threadIdx.x];
  cg::this_grid().sync();
  if (blockIdx.x == 0) out[threadIdx.x] = scratch[1 + (gridDim.x - 1) * kSize + threadIdx.x];
}

}  // namespace right

namespace {

struct Launch {
  Kernel kernel;
  unsigned blocks = 1;
  unsigned threads = kSize;
};

constexpr unsigned kMostBlocks = 8;

const std::map<std::string, Launch> kLaunches{{"reads_past_the_end", {wrong::reads_past_the_end}},
                                              {"writes_past_shared", {wrong::writes_past_shared}},
                                              {"misaligned", {wrong::misaligned}},
                                              {"no_barrier", {wrong::no_barrier}},
                                              {"no_second_barrier", {wrong::no_second_barrier}},
                                              {"no_syncwarp", {wrong::no_syncwarp}},
                                              {"counts_before_zeroing", {wrong::counts_before_zeroing}},
                                              {"blocks_collide", {wrong::blocks_collide, 2}},
                                              {"no_fence", {wrong::no_fence, 2}},
                                              {"unwritten_output", {wrong::unwritten_output}},
                                              {"unwritten_address", {wrong::unwritten_address}},
                                              {"unwritten_branch", {wrong::unwritten_branch}},
                                              {"copy_not_awaited", {wrong::copy_not_awaited}},
                                              {"divergent_barrier", {wrong::divergent_barrier}},
                                              {"lane_not_in_mask", {wrong::lane_not_in_mask}},
                                              {"mask_too_wide", {wrong::mask_too_wide}},
                                              {"waits_for_ever", {wrong::waits_for_ever}},
                                              {"too_many_threads", {wrong::too_many_threads, 1, 2048}},
                                              {"not_implemented", {not_implemented}},
                                              {"last_block", {right::last_block, kMostBlocks}},
                                              {"lock_in_a_warp", {right::lock_in_a_warp}},
                                              {"all_store_the_same", {right::all_store_the_same, 2}},
                                              {"masks_off_the_unwritten", {right::masks_off_the_unwritten}},
                                              {"leaves_before_a_barrier", {right::leaves_before_a_barrier}},
                                              {"tiles_meet_apart", {right::tiles_meet_apart}},
                                              {"means_its_race", {right::means_its_race}},
                                              {"calls", {right::calls}},
                                              {"whole_grid", {right::whole_grid, kMostBlocks}}};

using lockstep::plugin::Call;

void copy(const Call& call) {
  if (call.planning()) return;
  const Launch& launch = kLaunches.at(std::string(call.algorithm()));
  const auto stream = static_cast<cudaStream_t>(call.stream());
  const int* in = call.input(0).data<int>();
  int* out = call.output(0).data<int>();
  // Not the workspace, which compute-sanitizer would see as written.
  int* scratch = nullptr;
  cudaMalloc(&scratch, (1 + kMostBlocks * kSize) * sizeof(int));
  cudaMemsetAsync(scratch, 0, sizeof(int), stream);
  if (launch.kernel == right::whole_grid) {
    void* arguments[] = {&in, &out, &scratch};
    cudaLaunchCooperativeKernel(launch.kernel, launch.blocks, launch.threads, arguments, 0, stream);
  } else {
    launch.kernel<<<launch.blocks, launch.threads, kSize * sizeof(int), stream>>>(in, out, scratch);
  }
  // As many programs do. The finding must outlive it.
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) std::exit(error);
  cudaFree(scratch);
}

std::vector<std::string> names() {
  std::vector<std::string> all;
  for (const auto& [name, launch] : kLaunches) all.push_back(name);
  return all;
}

const auto reference = [](const Call& call, auto /*real*/) {
  std::copy_n(call.input(0).data<int>(), kSize, call.output(0).data<int>());
};

}  // namespace

LOCKSTEP_OPERATIONS({R"({"name": "copy", "signature": "x: int32[128] -> int32[128]"})", reference})
LOCKSTEP_PLUGIN("copies", {"copy", copy, names(), R"({"capturable": false, "concurrent": false})"})
