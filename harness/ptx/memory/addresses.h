// The address space that interpreted code sees.
//
// Global and constant memory have the host's own addresses. The rest lies in windows that no host uses. Only
// shared memory has a second, short form of address; any other is generic already.
#pragma once

#include <cstdint>

namespace lockstep::ptx {

inline constexpr std::uint64_t kSharedWindow = 0x7100ULL << 48;
inline constexpr std::uint64_t kLocalWindow = 0x7200ULL << 48;
inline constexpr std::uint64_t kParameterWindow = 0x7300ULL << 48;
inline constexpr std::uint64_t kFunctionWindow = 0x7400ULL << 48;

constexpr bool is_in(std::uint64_t window, std::uint64_t address) {
  return address - window + (1ULL << 40) < (1ULL << 41);
}

// A short address is a rank in the cluster plus one, or 0 for the block's own; a variable's number; and an
// offset. Variables lie far apart, so that running off one does not reach the next.
inline constexpr unsigned kRankShift = 27;
inline constexpr unsigned kVariableShift = 19;
inline constexpr unsigned kMostSharedVariables = 1U << (kRankShift - kVariableShift);
/// What the card keeps for cooperative groups, and what a launch asks for.
inline constexpr unsigned kReservedShared = 0;
inline constexpr unsigned kDynamicShared = 1;

constexpr std::uint32_t shared_address(unsigned variable) {
  return variable << kVariableShift | 1U << (kVariableShift - 2);
}

}  // namespace lockstep::ptx
