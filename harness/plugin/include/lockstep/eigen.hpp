// A call's tensors as Eigen arrays, for writing a reference.
#pragma once

#include <Eigen/Core>
#include <lockstep/plugin.hpp>

namespace lockstep::plugin {

/// With rows along the last axis.
template <class T>
auto as_matrix(const Tensor& tensor) {
  using Array = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<Array>(tensor.data<T>(), tensor.rows(), tensor.cols());
}

/// All elements in one row, which `rowwise()` can apply to each row of a matrix.
template <class T>
auto as_row(const Tensor& tensor) {
  return Eigen::Map<Eigen::Array<T, 1, Eigen::Dynamic>>(tensor.data<T>(), tensor.size());
}

}  // namespace lockstep::plugin
