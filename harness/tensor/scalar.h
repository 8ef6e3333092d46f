// Single values of the real dtypes, held as their bits.
#pragma once

#include <lockstep/dtype.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep::harness {

/// All the bits of an element.
constexpr std::uint64_t element_mask(DType dtype) {
  return ~std::uint64_t{0} >> (64 - 8 * size_of(dtype));
}
constexpr std::uint64_t sign_bit(DType dtype) {
  return element_mask(dtype) / 2 + 1;
}

/// Of any width, float8 too.
constexpr bool is_real_float(DType dtype) {
  return is_float(dtype) || is_float8(dtype);
}
/// The largest finite value.
double largest_value(DType dtype);

/// The nearest value of the dtype, ties to even. Integers saturate, and take NaN as 0.
std::uint64_t nearest_bits(DType dtype, double value);
/// Exact, except for 64-bit integers.
double to_double(DType dtype, std::uint64_t bits);

/// The ends of the contract's order: -inf and NaN for floats.
std::uint64_t lowest_bits(DType dtype);
std::uint64_t highest_bits(DType dtype);

/// Numbers the bit patterns of a dtype from 0 up, in an order that refines the contract's.
std::uint64_t ordinal_of(DType dtype, std::uint64_t bits);
std::uint64_t bits_at_ordinal(DType dtype, std::uint64_t ordinal);

/// From a decimal number, "inf", "-inf", "nan", "-nan", or a float's bits such as "0x7fc00001". A decimal is
/// rounded once. Throws BadInput if the value lies outside the dtype.
std::uint64_t parse_scalar(DType dtype, const std::string& text);

/// Short text that parse_scalar turns back into the same bits.
std::string scalar_text(DType dtype, std::uint64_t bits);

}  // namespace lockstep::harness
