#pragma once

#include <cstdint>

namespace lockstep::harness {

/// Random bits from a seed and a counter, by the SplitMix64 finaliser. Recipes in stored cases depend on
/// it, so it never changes.
constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t counter) {
  std::uint64_t bits = seed + (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace lockstep::harness
