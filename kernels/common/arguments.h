// Checks of arguments that several operations make.
#pragma once

#include <lockstep/dtype.h>
#include <lockstep/status.h>

#include <cstdint>
#include <initializer_list>
#include <span>

#include "kernels/simt/base.h"

namespace lockstep::inline LOCKSTEP_TARGET {

/// The most elements in a tensor. It lies above any card's memory, and keeps byte counts far from overflow.
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 48;

constexpr Status invalid(const char* cause) {
  return {StatusCode::InvalidArgument, cause};
}
constexpr Status unsupported(const char* limit) {
  return {StatusCode::Unsupported, limit};
}

constexpr Status first_failure(std::initializer_list<Status> checks) {
  for (const Status& status : checks) {
    if (!status.ok()) return status;
  }
  return {};
}

constexpr Status require(bool condition, const char* cause) {
  return condition ? Status{} : invalid(cause);
}

constexpr bool is_within(std::int64_t value, std::int64_t low, std::int64_t high) {
  return low <= value && value <= high;
}

/// Once this passes, any product of the extents is safe to compute.
constexpr Status check_shape(std::span<const std::int64_t> extents) {
  std::int64_t product = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 0) return invalid("a size is negative");
    if (extent > kMaxElements / product) return invalid("a shape has more than 2^48 elements");
    if (extent > 0) product *= extent;
  }
  return {};
}

constexpr Status check_shape(std::initializer_list<std::int64_t> extents) {
  return check_shape(std::span(extents.begin(), extents.size()));
}

constexpr Status check_dtype(DType dtype) {
  return require(is_valid(dtype), "dtype is not a DType");
}

constexpr Status check_max_narrow_count(std::int64_t count) {
  return require(is_within(count, 0, UINT32_MAX), "the policy's max_narrow_count must be 0 to 2^32 - 1");
}

constexpr Status check_ordered(DType dtype) {
  return require(is_ordered(dtype), "dtype must be an integer or real floating-point type");
}

/// `highest` is the largest index that the call may return.
constexpr Status check_index_dtype(DType dtype, std::int64_t highest) {
  if (!is_index(dtype)) return invalid("index_dtype must be int32 or int64");
  return require(dtype == DType::Int64 || highest <= INT32_MAX, "index_dtype is too narrow for this input");
}

inline Status check_pointer(const void* pointer, std::int64_t elements, DType dtype) {
  if (elements == 0) return {};
  if (pointer == nullptr) return invalid("a buffer that holds elements is null");
  const auto alignment = static_cast<std::uintptr_t>(alignment_of(dtype));
  return require(reinterpret_cast<std::uintptr_t>(pointer) % alignment == 0,
                 "a buffer is not aligned to its element type");
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
