// The small kernels with which the CUDA backend checks and times.
#pragma once

#include <lockstep/call.h>

#include <cstddef>
#include <cstdint>

namespace lockstep::harness::probes {

struct Comparison {
  const std::byte* a;
  const std::byte* b;
  std::size_t bytes;
  volatile int* differs;  ///< Set to 1 if the two differ.
};

/// One launch makes several comparisons, since launches are most of a small case's time.
struct Comparisons {
  static constexpr unsigned kMax = 8;
  unsigned count = 0;
  Comparison at[kMax] = {};
};

void compare(const Comparisons& comparisons, Stream stream);

/// Reads a zeroed buffer, which leaves the L2 cache full of clean lines of no use to anyone.
void read_through(std::byte* zeros, std::size_t bytes, Stream stream);

/// Blocks the stream until the host sets `*released`, or the time is up.
void hold(const volatile int* released, std::uint64_t nanoseconds, Stream stream);

void do_nothing(Stream stream);

}  // namespace lockstep::harness::probes
