#include "python/native/kernel_call.h"

#include <lockstep/dtype.h>
#include <lockstep/status.h>

#include <stdexcept>

#include "operations/builtins.h"

#ifdef LOCKSTEP_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace lockstep::python {
namespace {

const lockstep_implementation& kernels_for(int gpu) {
  static const auto* const on_host = operations::find_implementation("lockstep", LOCKSTEP_BACKEND_HOST);
  static const auto* const on_gpu = operations::find_implementation("lockstep", LOCKSTEP_BACKEND_CUDA);
  if (gpu == kHost) return *on_host;
  if (on_gpu == nullptr)
    throw std::runtime_error("this lockstep was built without nvcc, and takes arrays in host memory only");
  return *on_gpu;
}

#ifdef LOCKSTEP_WITH_CUDA
void check_cuda(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

/// Returns the GPU to switch back to, or kHost if there was no need to switch.
int switch_to(int gpu) {
  int current = 0;
  if (gpu == kHost || cudaGetDevice(&current) != cudaSuccess || current == gpu) return kHost;
  cudaSetDevice(gpu);
  return current;
}

void clear_on_gpu(std::int32_t* status, void* stream) {
  cudaStreamCaptureStatus capture{};
  check_cuda(cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &capture));
  if (capture != cudaStreamCaptureStatusNone)
    throw std::invalid_argument("a CUDA graph cannot validate; pass validate=False");
  check_cuda(cudaMemsetAsync(status, 0, sizeof *status, static_cast<cudaStream_t>(stream)));
}

std::int32_t wait_for(const std::int32_t* status, void* stream) {
  std::int32_t code = 0;
  check_cuda(
      cudaMemcpyAsync(&code, status, sizeof code, cudaMemcpyDeviceToHost, static_cast<cudaStream_t>(stream)));
  check_cuda(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)));
  return code;
}
#else
// Without CUDA, kernels_for lets no call on a GPU through.
int switch_to(int /*gpu*/) {
  return kHost;
}
void clear_on_gpu(std::int32_t* /*status*/, void* /*stream*/) {}
std::int32_t wait_for(const std::int32_t* status, void* /*stream*/) {
  return *status;
}
#endif

void mark_as_bytes(std::span<lockstep_tensor> tensors, std::int32_t dtype) {
  constexpr auto kBytes = static_cast<std::int32_t>(DType::UInt8);
  for (lockstep_tensor& tensor : tensors) {
    if (tensor.dtype == kBytes) throw std::invalid_argument("the arrays differ in dtype");
    if (tensor.dtype == dtype) tensor.dtype = kBytes;
  }
}

/// The device's status follows the kernels' workspace.
std::size_t status_offset(std::size_t workspace_bytes) {
  return (workspace_bytes + 3) / 4 * 4;
}

}  // namespace

KernelCall::KernelCall(const char* op, std::string algorithm, int gpu, bool validates)
    : kernels_(kernels_for(gpu)),
      algorithm_(std::move(algorithm)),
      validates_(validates),
      previous_gpu_(switch_to(gpu)) {
  call_.op = op;
  values_.reserve(8);
  attributes_.reserve(8);
}

KernelCall::~KernelCall() {
  switch_to(previous_gpu_);
}

void KernelCall::add_attribute(const char* name, std::span<const std::int64_t> values) {
  values_.insert(values_.end(), values.begin(), values.end());
  attributes_.push_back({name, nullptr, values.size()});
}

std::size_t KernelCall::plan(std::span<lockstep_tensor> inputs, std::span<lockstep_tensor> outputs) {
  if (!outputs.empty() && is_float8(static_cast<DType>(outputs[0].dtype)) &&
      !std::string_view(call_.op).ends_with("topk")) {
    const std::int32_t moved = outputs[0].dtype;
    for (const auto tensors : {inputs, outputs}) mark_as_bytes(tensors, moved);
  }
  for (const std::int64_t* next = values_.data(); lockstep_attribute & attribute : attributes_) {
    attribute.values = next;
    next += attribute.count;
  }
  call_.algorithm = algorithm_.c_str();
  call_.inputs = inputs.data();
  call_.input_count = inputs.size();
  call_.outputs = outputs.data();
  call_.output_count = outputs.size();
  call_.attributes = attributes_.data();
  call_.attribute_count = attributes_.size();

  lockstep_reply reply{};
  throw_unless_ok(kernels_.plan(kernels_.context, &call_, &reply), reply);
  algorithm_ = reply.chosen;  // The policy need not be read twice.
  call_.algorithm = algorithm_.c_str();
  call_.workspace_bytes = reply.workspace_bytes;
  return validates_ ? status_offset(reply.workspace_bytes) + sizeof(std::int32_t) : reply.workspace_bytes;
}

void KernelCall::run(void* workspace, void* stream) {
  const bool on_gpu = kernels_.backend == LOCKSTEP_BACKEND_CUDA;
  call_.workspace = workspace;
  call_.stream = stream;
  if (validates_) {
    call_.device_status = static_cast<std::int32_t*>(workspace) + status_offset(call_.workspace_bytes) / 4;
    if (on_gpu) {
      clear_on_gpu(call_.device_status, stream);
    } else {
      *call_.device_status = 0;
    }
  }
  lockstep_reply reply{};
  throw_unless_ok(kernels_.run(kernels_.context, &call_, &reply), reply);
  if (!validates_) return;
  if (const std::int32_t code = on_gpu ? wait_for(call_.device_status, stream) : *call_.device_status)
    throw std::invalid_argument(std::string(call_.op) + ": " +
                                std::string(message_of(static_cast<DeviceStatus>(code))));
}

void KernelCall::throw_unless_ok(lockstep_result result, const lockstep_reply& reply) const {
  if (result == LOCKSTEP_OK) return;
  const std::string cause = std::string(call_.op) + ": " + reply.message;
  // The plugin interface takes an unknown name for a limit, but here it can only be a mistake.
  if (result == LOCKSTEP_REJECTED || cause.ends_with("no algorithm of this name"))
    throw std::invalid_argument(cause);
  if (result == LOCKSTEP_UNSUPPORTED) throw std::overflow_error(cause);
  throw std::runtime_error(cause);
}

}  // namespace lockstep::python
