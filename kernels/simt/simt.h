// The layer that kernels are written on: CUDA under nvcc, the emulator under a host compiler.
//
// A kernel is a struct. Its members are the parameters, `kMaxThreads` bounds the block (an optional
// `kMinBlocks` asks for that many blocks a multiprocessor), and `run()` is the body. Warp operations always
// involve all 32 lanes. cuda/intrinsics.h documents each primitive; host/intrinsics.h holds its twin.
#pragma once

#include "kernels/simt/base.h"

#ifdef LOCKSTEP_EMULATED
#include "kernels/simt/host/intrinsics.h"
#include "kernels/simt/host/launcher.h"
#else
#include "kernels/simt/cuda/intrinsics.h"
#include "kernels/simt/cuda/launcher.h"
#endif

namespace lockstep::inline LOCKSTEP_TARGET::simt {

SIMT_DEVICE unsigned lane_index() {
  return thread_index() % kWarpSize;
}
SIMT_DEVICE unsigned warp_index() {
  return thread_index() / kWarpSize;
}
SIMT_DEVICE unsigned warp_count() {
  return block_size() / kWarpSize;
}
SIMT_DEVICE unsigned lanes_below() {
  return (1U << lane_index()) - 1;
}

SIMT_DEVICE std::int64_t grid_thread_index() {
  return std::int64_t{block_index()} * block_size() + thread_index();
}
SIMT_DEVICE std::int64_t grid_thread_count() {
  return std::int64_t{grid_size()} * block_size();
}

/// The block's shared memory from `byte_offset` on. Its contents start out arbitrary.
template <class T>
SIMT_DEVICE T* shared_memory(std::size_t byte_offset = 0) {
  return reinterpret_cast<T*>(shared_bytes() + byte_offset);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
