// From the harness's tensors to the Eigen views that the reference takes.
#pragma once

#include <stdexcept>
#include <type_traits>

#include "harness/tensor/tensor.h"
#include "reference/order.h"

namespace lockstep::harness {

template <class T, class... Extents>
reference::View<T, sizeof...(Extents)> view(const Tensor& tensor, Extents... extents) {
  return {tensor.data<T>(), static_cast<std::int64_t>(extents)...};
}

template <class T, class... Extents>
reference::ConstView<T, sizeof...(Extents)> const_view(const Tensor& tensor, Extents... extents) {
  return {tensor.data<const T>(), static_cast<std::int64_t>(extents)...};
}

/// With rows along the last axis.
template <class T>
reference::View<T, 2> matrix(const Tensor& tensor) {
  return view<T>(tensor, tensor.rows(), tensor.cols());
}

template <class T>
reference::ConstView<T, 2> const_matrix(const Tensor& tensor) {
  return const_view<T>(tensor, tensor.rows(), tensor.cols());
}

/// With a row of bytes for each position on the axes before `axis`.
inline reference::View<std::uint8_t, 2> byte_rows(const Tensor& tensor, std::size_t axis) {
  const std::span<const std::int64_t> shape = tensor.shape;
  return view<std::uint8_t>(tensor, product(shape.first(axis)),
                            product(shape.subspan(axis)) * size_of(tensor.dtype));
}

inline reference::ConstView<std::uint8_t, 2> const_byte_rows(const Tensor& tensor, std::size_t axis) {
  const auto rows = byte_rows(tensor, axis);
  return {rows.data(), rows.dimensions()};
}

/// Calls `function` with a zero of the C++ type of an ordered dtype.
template <class Function>
auto with_ordered_type(DType dtype, Function function) {
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type.
  switch (dtype) {
    case DType::Int8:
      return function(std::int8_t{});
    case DType::Int16:
      return function(std::int16_t{});
    case DType::Int32:
      return function(std::int32_t{});
    case DType::Int64:
      return function(std::int64_t{});
    case DType::UInt8:
      return function(std::uint8_t{});
    case DType::UInt16:
      return function(std::uint16_t{});
    case DType::UInt32:
      return function(std::uint32_t{});
    case DType::UInt64:
      return function(std::uint64_t{});
    case DType::Float16:
      return function(Eigen::half{0.0F});
    case DType::BFloat16:
      return function(Eigen::bfloat16{0.0F});
    case DType::Float32:
      return function(float{});
    case DType::Float64:
      return function(double{});
    default:
      throw std::logic_error("the dtype is not ordered");
  }
  // NOLINTEND(bugprone-branch-clone)
}

}  // namespace lockstep::harness
