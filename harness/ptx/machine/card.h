// The limits of the card that the interpreter stands in for, which are an H100's.
#pragma once

#include <lockstep/ptx_device.h>

namespace lockstep::ptx::card {

inline constexpr unsigned kBarriers = 16;
inline constexpr std::size_t kParameterBytes = 32764;
inline constexpr std::size_t kLocalBytes = 512 << 10;
inline constexpr unsigned kPortableClusterSize = 8;
inline constexpr unsigned kClusterSize = 16;
/// The runtime reports fewer, so that grids stay small. This many may wait for each other.
inline constexpr unsigned kRealMultiprocessors = 132;

}  // namespace lockstep::ptx::card
