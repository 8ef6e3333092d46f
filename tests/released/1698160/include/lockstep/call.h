// What every operation has in common.
//
// An operation is two functions. `plan_<op>` checks a problem, settles the algorithm and sizes the
// workspace. `<op>` enqueues the work. A call never allocates device memory, synchronises, or reads device
// data on the host, so it can be captured in a CUDA graph. Pointers need only their element's alignment,
// and may be null where they point to no elements. Outputs must not overlap inputs or each other.
#pragma once

#include <lockstep/status.h>

#include <cstddef>

// The kernels are built for the GPU and for the emulator. This inline namespace keeps the two builds
// apart, so that one program can link both.
#ifdef LOCKSTEP_EMULATED
#define LOCKSTEP_TARGET emulated
#else
#define LOCKSTEP_TARGET gpu
#endif

struct CUstream_st;

namespace lockstep {

/// The same type as cudaStream_t. On the emulator it points nowhere: its value seeds the order of threads.
using Stream = CUstream_st*;

/// Device memory that a call may overwrite. Any alignment and any contents will do. Calls that may run at
/// the same time need one each.
struct Workspace {
  void* data = nullptr;
  std::size_t bytes = 0;
};

template <class Algorithm>
struct [[nodiscard]] Plan {
  Status status;                    ///< The other members hold only if this is ok.
  Algorithm algorithm{};            ///< What will run: never Auto or Classic.
  std::size_t workspace_bytes = 0;  ///< The least that the call accepts.
  std::size_t shared_bytes = 0;     ///< The most that a block takes, of the kernels that are not CUB's.
};

}  // namespace lockstep
