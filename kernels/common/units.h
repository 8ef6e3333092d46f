// Data that is only moved has no type: it moves in units of 1 to 16 bytes.
#pragma once

#include <cstdint>

#include "kernels/simt/vector.h"

namespace lockstep::inline LOCKSTEP_TARGET {

/// The widest unit that divides every size and address that it was shown.
class CommonAlignment {
 public:
  void include(std::int64_t bytes) { bits_ |= static_cast<std::uintptr_t>(bytes); }
  void include(const void* address) { bits_ |= reinterpret_cast<std::uintptr_t>(address); }
  [[nodiscard]] int bytes() const { return static_cast<int>(bits_ & (0 - bits_)); }

 private:
  std::uintptr_t bits_ = simt::kVectorBytes;
};

/// Calls `function` with a unit of `bytes` bytes.
template <class Function>
void with_unit(int bytes, Function function) {
  switch (bytes) {
    case 1:
      return function(simt::Words<1>{});
    case 2:
      return function(simt::Words<2>{});
    case 4:
      return function(simt::Words<4>{});
    case 8:
      return function(simt::Words<8>{});
    default:
      return function(simt::Words<16>{});
  }
}

/// The loads that a thread keeps in flight: narrow units need more to fill the memory system.
template <class Unit>
inline constexpr unsigned kUnitsInFlight = sizeof(Unit) == 16 ? 4 : 8;

}  // namespace lockstep::inline LOCKSTEP_TARGET
