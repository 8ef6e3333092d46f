// One call of our own kernels, on memory that an array library holds.
#pragma once

#include <lockstep/plugin.h>

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace lockstep::python {

/// In place of a GPU's number: host memory, whose calls go to the emulator.
inline constexpr int kHost = -1;

/// Its functions throw std::invalid_argument for what the contract rejects, and std::overflow_error for a
/// call past the algorithm's limits. PyTorch hands standard exceptions on to Python, and would not know ours.
class KernelCall {
 public:
  /// Makes `gpu` the current one for as long as it lives. With `validates`, `run` waits for the kernels, and
  /// throws for bad data on the device.
  KernelCall(const char* op, std::string algorithm, int gpu, bool validates);
  ~KernelCall();
  KernelCall(const KernelCall&) = delete;
  KernelCall& operator=(const KernelCall&) = delete;

  /// `name` must outlive the call.
  void add_attribute(const char* name, std::span<const std::int64_t> values);

  /// Returns the bytes of workspace that `run` needs. The tensors need no memory yet. Float8 that is only
  /// moved is marked as bytes in them.
  std::size_t plan(std::span<lockstep_tensor> inputs, std::span<lockstep_tensor> outputs);
  /// On the tensors that `plan` was given. `workspace` is aligned to 4 bytes or more.
  void run(void* workspace, void* stream);

 private:
  void throw_unless_ok(lockstep_result result, const lockstep_reply& reply) const;

  const lockstep_implementation& kernels_;
  std::string algorithm_;
  bool validates_;
  int previous_gpu_;
  std::vector<std::int64_t> values_;
  std::vector<lockstep_attribute> attributes_;
  lockstep_call call_{};
};

}  // namespace lockstep::python
