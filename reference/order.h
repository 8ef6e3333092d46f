// The order of the contract, on real values. It shares nothing with the kernels' key transform.
#pragma once

#include <cstdint>
#include <unsupported/Eigen/CXX11/Tensor>

namespace lockstep::reference {

template <class T, int Rank>
using View = Eigen::TensorMap<Eigen::Tensor<T, Rank, Eigen::RowMajor, std::int64_t>>;
template <class T, int Rank>
using ConstView = Eigen::TensorMap<const Eigen::Tensor<T, Rank, Eigen::RowMajor, std::int64_t>>;

/// Loops over fewer elements than this stay on one core.
inline constexpr std::int64_t kParallelFrom = std::int64_t{1} << 18;

template <class T>
bool is_nan(T value) {
  if constexpr (Eigen::NumTraits<T>::IsInteger) {
    return false;
  } else {
    return Eigen::numext::isnan(value);
  }
}

/// Numbers compare as numbers. NaN equals NaN and is above everything else.
template <class T>
bool is_below(T a, T b) {
  return is_nan(b) ? !is_nan(a) : a < b;
}

}  // namespace lockstep::reference
