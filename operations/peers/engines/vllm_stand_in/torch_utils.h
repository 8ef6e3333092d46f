// As much of PyTorch as vLLM's two top-k entry points use, so that they build unchanged without it.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <stdexcept>
#include <vector>

#define STD_TORCH_CHECK(condition, message, ...) \
  if (!(condition)) throw std::runtime_error(message)

namespace torch::headeronly {
enum class ScalarType { Byte, Int, Float, BFloat16 };
}

namespace torch::stable {

struct Tensor {
  void* data;
  headeronly::ScalarType type;
  std::vector<std::int64_t> shape;
  std::int64_t row_stride = 1;

  template <class T = void>
  const T* const_data_ptr() const {
    return static_cast<T*>(data);
  }
  template <class T>
  T* mutable_data_ptr() const {
    return static_cast<T*>(data);
  }
  headeronly::ScalarType scalar_type() const { return type; }
  std::int64_t dim() const { return shape.size(); }
  std::int64_t size(int axis) const { return shape[axis]; }
  std::int64_t stride(int axis) const { return axis == 0 ? row_stride : 1; }
  std::int64_t numel() const { return dim() == 1 ? shape[0] : shape[0] * shape[1]; }
  bool is_cuda() const { return true; }
  bool is_contiguous() const { return true; }
  int get_device_index() const { return 0; }
};

namespace accelerator {
struct DeviceGuard {
  explicit DeviceGuard(int /*device*/) {}
};
}  // namespace accelerator

}  // namespace torch::stable

inline cudaStream_t& get_current_cuda_stream() {
  static thread_local cudaStream_t stream;
  return stream;
}

inline const cudaDeviceProp* get_device_prop() {
  static cudaDeviceProp properties;
  if (properties.major == 0) cudaGetDeviceProperties(&properties, 0);
  return &properties;
}
