// PyTorch's stable C interface, as of release 2.10. It is looked up in the running process, so a build needs
// no PyTorch, and serves all later releases.
#pragma once

#include <lockstep/dtype.h>
#include <lockstep/plugin.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace lockstep::python::torch {

/// An argument or a result of an operator: a number, or a handle that its receiver owns.
using Value = std::uint64_t;
/// It finds its arguments on `stack`, and leaves its results there.
using BoxedKernel = void (*)(Value* stack, std::uint64_t arguments, std::uint64_t results);

/// Gives an operator of the namespace `lockstep` its kernel for the host and for CUDA. PyTorch must be
/// loaded.
void implement(const std::string& name, BoxedKernel kernel);

void* current_stream(int gpu);

/// Whether the kernels can read the tensor where it lies. If so, it sets the tensor's row stride. With
/// `takes_gaps`, rows may lie at any even distance.
bool takes_in_place(lockstep_tensor& tensor, const std::int64_t* strides, bool takes_gaps);

/// Owns a reference to a tensor.
class Tensor {
 public:
  explicit Tensor(Value handle);
  /// Dense. Throws std::bad_alloc.
  Tensor(DType dtype, std::span<const std::int64_t> shape, int gpu);

  /// kHost for host memory.
  [[nodiscard]] int gpu() const;
  /// Replaces the tensor by a dense copy where the kernels could not read it in place. The result points
  /// into the tensor.
  lockstep_tensor readable(bool takes_gaps);
  [[nodiscard]] void* data() const;
  void fill(double value) const;
  Value release();

 private:
  std::unique_ptr<void, std::int32_t (*)(void*)> handle_;
};

// Each of these consumes its argument.
std::string take_string(Value string);
std::vector<std::int64_t> take_integers(Value list);
std::vector<Tensor> take_tensors(Value list);
Value list_of(std::vector<Tensor> tensors);

}  // namespace lockstep::python::torch
