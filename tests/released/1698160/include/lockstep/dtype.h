// The element types that the operations take.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lockstep {

/// The numbers are part of the plugin interface and never change.
enum class DType : std::int32_t {
  Int8 = 0,
  Int16 = 1,
  Int32 = 2,
  Int64 = 3,
  UInt8 = 4,
  UInt16 = 5,
  UInt32 = 6,
  UInt64 = 7,
  Float16 = 8,
  BFloat16 = 9,
  Float32 = 10,
  Float64 = 11,
  Bool = 12,
  Complex64 = 13,
  Complex128 = 14,
};

inline constexpr int kDTypeCount = 15;

constexpr bool is_valid(DType dtype) {
  return dtype >= DType::Int8 && dtype <= DType::Complex128;
}
/// Whether values of this type can be ranked: every integer and real floating-point type.
constexpr bool is_ordered(DType dtype) {
  return dtype >= DType::Int8 && dtype <= DType::Float64;
}
constexpr bool is_signed_integer(DType dtype) {
  return dtype >= DType::Int8 && dtype <= DType::Int64;
}
constexpr bool is_float(DType dtype) {
  return dtype >= DType::Float16 && dtype <= DType::Float64;
}
constexpr bool is_complex(DType dtype) {
  return dtype == DType::Complex64 || dtype == DType::Complex128;
}
constexpr bool is_index(DType dtype) {
  return dtype == DType::Int32 || dtype == DType::Int64;
}

/// Bytes in one element. `dtype` must be valid.
constexpr int size_of(DType dtype) {
  constexpr std::array<int, kDTypeCount> kSizes{1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 1, 8, 16};
  return kSizes[static_cast<std::size_t>(dtype)];
}

/// The alignment that a pointer to this type needs: a complex number needs that of its parts.
constexpr int alignment_of(DType dtype) {
  return is_complex(dtype) ? size_of(dtype) / 2 : size_of(dtype);
}

/// The name that case files and NumPy use. `dtype` must be valid.
constexpr std::string_view name_of(DType dtype) {
  constexpr std::array<std::string_view, kDTypeCount> kNames{
      "int8",    "int16",    "int32",   "int64",   "uint8", "uint16",    "uint32",    "uint64",
      "float16", "bfloat16", "float32", "float64", "bool",  "complex64", "complex128"};
  return kNames[static_cast<std::size_t>(dtype)];
}

}  // namespace lockstep
