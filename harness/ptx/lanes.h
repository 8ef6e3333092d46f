// The 32 threads of a warp, side by side.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace lockstep::ptx {

inline constexpr unsigned kLanes = 32;

/// A set of lanes.
using Mask = std::uint32_t;
inline constexpr Mask kAllLanes = ~Mask{0};

/// A register. Above its own width it may hold anything.
struct alignas(64) Lanes : std::array<std::uint64_t, kLanes> {};

constexpr Mask bit(unsigned lane) {
  return Mask{1} << lane;
}
constexpr bool has(Mask lanes, unsigned lane) {
  return (lanes >> lane & 1) != 0;
}
constexpr unsigned first_of(Mask lanes) {
  return static_cast<unsigned>(std::countr_zero(lanes));
}
constexpr std::uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

/// For `for (const unsigned lane : Each{lanes})`.
struct Each {
  Mask rest;

  [[nodiscard]] Each begin() const { return *this; }
  static Each end() { return {0}; }
  unsigned operator*() const { return first_of(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const Each&) const = default;
};

}  // namespace lockstep::ptx
