// Arguments for SGLang's entry points, which take TVM's tensors and stream.
#pragma once

#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/c_env_api.h>

#include "operations/peers/engines/engine.cuh"

namespace lockstep::benchmarks {

class TvmTensor {
 public:
  TvmTensor(void* data, DLDataType dtype, std::vector<std::int64_t> shape, std::vector<std::int64_t> strides)
      : shape_(std::move(shape)),
        strides_(std::move(strides)),
        tensor_{data, {kDLCUDA, 0}, static_cast<int>(shape_.size()), dtype, shape_.data(), strides_.data(),
                0} {}
  TvmTensor(const TvmTensor&) = delete;

  operator tvm::ffi::TensorView() const { return &tensor_; }

 private:
  std::vector<std::int64_t> shape_;
  std::vector<std::int64_t> strides_;
  DLTensor tensor_;
};

inline constexpr DLDataType kTvmInt{kDLInt, 32, 1};

/// Also makes the call's stream TVM's.
struct TvmScores {
  explicit TvmScores(const Scores& scores)
      : data(scores.data, scores.is_bfloat16 ? DLDataType{kDLBfloat, 16, 1} : DLDataType{kDLFloat, 32, 1},
             {scores.rows, scores.cols}, {scores.stride, 1}),
        lengths(scores.lengths, kTvmInt, {scores.rows}, {1}),
        indices(scores.indices, kTvmInt, {scores.rows, scores.k}, {scores.k, 1}) {
    TVMFFIEnvSetStream(kDLCUDA, 0, scores.stream, nullptr);
  }

  TvmTensor data;
  TvmTensor lengths;
  TvmTensor indices;
};

}  // namespace lockstep::benchmarks
