// Makes a Compute of a function of one lane's operands.
#pragma once

#include <type_traits>
#include <utility>

#include "harness/ptx/program/decoder.h"

namespace lockstep::ptx {

using U64 = std::uint64_t;
using S64 = std::int64_t;
using U32 = std::uint32_t;
using S32 = std::int32_t;
/// A function's first parameter may be the instruction, for its modifiers.
using Self = const Instruction&;

template <class T>
T from_bits(U64 bits) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<float>(static_cast<U32>(bits));
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<double>(bits);
  else if constexpr (std::is_same_v<T, bool>)
    return (bits & 1) != 0;
  else
    return static_cast<T>(bits);
}

template <class T>
U64 to_bits(T value) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<U32>(value);
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<U64>(value);
  else
    return static_cast<U64>(value);
}

/// The lowest bits of a register, extended as their type says.
inline U64 extended(U64 bits, Type type) {
  const unsigned rest = 64U - type.bits;
  return type.kind == Type::Signed ? static_cast<U64>(static_cast<S64>(bits << rest) >> rest)
                                   : bits << rest >> rest;
}

namespace detail {

template <class Function, bool TakesSelf, class... Operands, std::size_t... I>
[[gnu::always_inline]] inline void for_lanes(Self self, Mask lanes, Lanes& out, const Sources& in,
                                             std::index_sequence<I...> /*indices*/) {
  const std::array<const U64*, sizeof...(I)> sources{in[I]->data()...};
  const auto of = [&](unsigned lane) {
    if constexpr (TakesSelf)
      return to_bits(Function{}(self, from_bits<Operands>(sources[I][lane])...));
    else
      return to_bits(Function{}(from_bits<Operands>(sources[I][lane])...));
  };
  // Those that look at modifiers are rare, and not worth a second loop.
  if (!TakesSelf && lanes == kAllLanes) {
#pragma omp simd
    for (unsigned lane = 0; lane < kLanes; ++lane) out[lane] = of(lane);
  } else {
    for (const unsigned lane : Each{lanes}) out[lane] = of(lane);
  }
}

template <class Function, bool TakesSelf, class... Operands>
void compute(Self self, Mask lanes, Lanes& out, const Sources& in) {
  for_lanes<Function, TakesSelf, Operands...>(self, lanes, out, in, std::index_sequence_for<Operands...>{});
}

template <class Function, class Result, class... Operands>
Compute compute_for(Result (Function::* /*call*/)(Operands...) const) {
  return compute<Function, false, Operands...>;
}
template <class Function, class Result, class... Operands>
Compute compute_for(Result (Function::* /*call*/)(Self, Operands...) const) {
  return compute<Function, true, Operands...>;
}

}  // namespace detail

/// The lambda's parameters say how each operand is read.
template <class Function>
Compute lanewise(Function /*function*/) {
  return detail::compute_for(&Function::operator());
}

/// Calls `make` with a value of the C++ type for an integer of 16, 32 or 64 bits.
template <class Make>
Compute for_integer(Type type, Make make) {
  Decoder::support(type.is_integer() && type.count == 1 && type.bits >= 16 && type.bits <= 64);
  if (type.kind == Type::Signed)
    return type.bits == 16 ? make(std::int16_t{}) : type.bits == 32 ? make(S32{}) : make(S64{});
  return type.bits == 16 ? make(std::uint16_t{}) : type.bits == 32 ? make(U32{}) : make(U64{});
}

Compute sum_of_two();
Compute copy_of_one();

}  // namespace lockstep::ptx
