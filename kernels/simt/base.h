// Qualifiers and types that the CUDA and host halves of the SIMT layer share.
#pragma once

#include <lockstep/call.h>

#include <array>
#include <cstddef>
#include <cstdint>

#ifdef LOCKSTEP_EMULATED
#define SIMT_DEVICE inline
#define SIMT_HOST_DEVICE inline
#define SIMT_UNROLL
#define SIMT_NO_UNROLL
#else
#define SIMT_DEVICE __device__ __forceinline__
#define SIMT_HOST_DEVICE __host__ __device__ __forceinline__
#define SIMT_UNROLL _Pragma("unroll")
#define SIMT_NO_UNROLL _Pragma("unroll 1")
#endif

namespace lockstep::inline LOCKSTEP_TARGET::simt {

inline constexpr unsigned kWarpSize = 32;
inline constexpr unsigned kMaxBlockSize = 1024;
inline constexpr unsigned kMaxClusterSize = 16;
inline constexpr std::int64_t kMaxGridSize = 0x7fffffff;
inline constexpr std::size_t kMaxParameterBytes = 32764;

/// Grids and blocks have one dimension. A launch of no blocks does nothing.
struct LaunchShape {
  std::int64_t blocks = 0;
  unsigned threads = 0;
  std::size_t shared_bytes = 0;
  /// Runs of this many blocks are alive together and can read each other's shared memory. It divides
  /// `blocks`.
  unsigned cluster_size = 1;
  /// Lets a call's first kernel be made ready while the stream's last one runs, as later kernels always are.
  bool starts_early = false;
};

struct Device {
  std::int64_t multiprocessors = 0;
  std::size_t max_shared_bytes = 0;  ///< For one block, after opting in.
  /// By size, the clusters that run at once if each block has a multiprocessor to itself. 0 for a size that
  /// cannot be launched, which before sm_90 is any above 1.
  std::array<std::int16_t, kMaxClusterSize + 1> resident_clusters{};
};

/// A string literal as a template argument.
template <std::size_t Size>
struct MarkName {
  char text[Size]{};

  // NOLINTNEXTLINE(google-explicit-constructor): mark<"name">() relies on the conversion.
  constexpr MarkName(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
