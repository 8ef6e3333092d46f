// PTX's types and state spaces.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace lockstep::ptx {

struct Type {
  enum Kind : std::uint8_t { Bits, Unsigned, Signed, Predicate, Float, BFloat, TensorFloat, E4M3, E5M2 };
  Kind kind = Bits;
  std::uint8_t bits = 0;   ///< Of one element.
  std::uint8_t count = 1;  ///< 2 for a pair such as f16x2.

  [[nodiscard]] unsigned bytes() const { return bits * count / 8U; }
  [[nodiscard]] bool is_float() const { return kind >= Float; }
  [[nodiscard]] bool is_integer() const { return kind <= Signed; }
  [[nodiscard]] Type element() const { return {kind, bits}; }
  bool operator==(const Type&) const = default;
};

inline constexpr Type kB32{Type::Bits, 32};
inline constexpr Type kB64{Type::Bits, 64};
inline constexpr Type kF16{Type::Float, 16};
inline constexpr Type kF32{Type::Float, 32};
inline constexpr Type kF64{Type::Float, 64};

enum class Space : std::uint8_t { Generic, Register, Global, Constant, Shared, Local, Parameter };

/// The names come without their dot.
std::optional<Type> type_named(std::string_view name);
std::optional<Space> space_named(std::string_view name);

}  // namespace lockstep::ptx
