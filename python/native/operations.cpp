#include "python/native/operations.h"

#include <bit>
#include <stdexcept>
#include <vector>

#include "harness/plugin/implementation.h"
#include "operations/builtins.h"

#ifdef LOCKSTEP_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace lockstep::python {
namespace {

/// Makes an array's GPU the current one for as long as it lives.
class DeviceScope {
 public:
  explicit DeviceScope([[maybe_unused]] int device) {
#ifdef LOCKSTEP_WITH_CUDA
    if (int current = 0; device >= 0 && cudaGetDevice(&current) == cudaSuccess && current != device) {
      cudaSetDevice(device);
      previous_ = current;
    }
#endif
  }

  ~DeviceScope() {
#ifdef LOCKSTEP_WITH_CUDA
    if (previous_ >= 0) cudaSetDevice(previous_);
#endif
  }

  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  [[maybe_unused]] int previous_ = -1;
};

/// A call's arrays, which must all lie on one device. Their objects must outlive it.
class Operands {
 public:
  explicit Operands(nb::object exporter) : export_(std::move(exporter)) {}

  lockstep_tensor add(nb::handle object) {
    const auto borrowed = borrow_array(object);
    const nb::dlpack::dltensor array =
        borrowed ? *borrowed
                 : describe(imported_.emplace_back(
                       import_array(export_.is_none() ? nb::borrow(object) : export_(object))));
    if (!gpu_) gpu_ = gpu_of(array.device);
    if (gpu_of(array.device) != gpu_) throw nb::value_error("the arrays lie on different devices");
    return as_tensor(array);
  }

  /// -1 for host memory.
  [[nodiscard]] int gpu() const { return gpu_.value_or(-1); }

 private:
  static int gpu_of(const nb::dlpack::device& device) {
    const int type = device.device_type;
    if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) return device.device_id;
    if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return -1;
    throw nb::type_error("the array lies neither on a CUDA device nor in host memory");
  }

  nb::object export_;
  std::vector<Array> imported_;
  std::optional<int> gpu_;
};

class Attributes {
 public:
  explicit Attributes(const nb::dict& attributes) {
    values_.reserve(8);
    all_.reserve(attributes.size());
    for (const auto& [name, value] : attributes) {
      const std::size_t first = values_.size();
      if (nb::isinstance<nb::list>(value)) {
        for (const nb::handle item : value) add(name, item);
      } else {
        add(name, value);
      }
      all_.push_back({nb::borrow<nb::str>(name).c_str(), nullptr, values_.size() - first});
    }
    for (const std::int64_t* next = values_.data(); lockstep_attribute & attribute : all_) {
      attribute.values = next;
      next += attribute.count;
    }
  }

  [[nodiscard]] const std::vector<lockstep_attribute>& all() const { return all_; }

 private:
  void add(nb::handle name, nb::handle value) {
    if (!nb::try_cast(value, values_.emplace_back()))
      throw nb::value_error(
          nb::str("{} must be an integer of up to 64 bits, not {!r}").format(name, value).c_str());
  }

  std::vector<std::int64_t> values_;
  std::vector<lockstep_attribute> all_;
};

const lockstep_implementation& kernels_for(bool on_gpu) {
  const lockstep_implementation* kernels =
      operations::find_implementation("lockstep", on_gpu ? LOCKSTEP_BACKEND_CUDA : LOCKSTEP_BACKEND_HOST);
  if (kernels == nullptr)
    throw std::runtime_error("this lockstep was built without nvcc, and takes arrays in host memory only");
  return *kernels;
}

}  // namespace

nb::object call(const char* op, const char* algorithm, const nb::sequence& inputs,
                const nb::sequence& outputs, const nb::dict& attributes, nb::handle status,
                std::uintptr_t stream, nb::handle library) {
  Operands operands(library.attr("export"));
  const std::size_t input_count = nb::len(inputs);
  std::vector<lockstep_tensor> tensors;
  tensors.reserve(input_count + nb::len(outputs));
  for (const nb::sequence* arrays : {&inputs, &outputs}) {
    for (const nb::handle array : *arrays) tensors.push_back(operands.add(array));
  }
  const Attributes attrs(attributes);
  lockstep_call raw{};
  raw.op = op;
  raw.algorithm = algorithm;
  raw.inputs = tensors.data();
  raw.input_count = input_count;
  raw.outputs = tensors.data() + input_count;
  raw.output_count = tensors.size() - input_count;
  raw.attributes = attrs.all().data();
  raw.attribute_count = attrs.all().size();
  raw.stream = std::bit_cast<void*>(stream);
  if (!status.is_none()) raw.device_status = static_cast<std::int32_t*>(operands.add(status).data);

  const DeviceScope scope(operands.gpu());
  const lockstep_implementation& kernels = kernels_for(operands.gpu() >= 0);
  lockstep_reply reply{};
  lockstep_result result = kernels.plan(kernels.context, &raw, &reply);
  if (result == LOCKSTEP_OK) {
    raw.workspace_bytes = reply.workspace_bytes;
    const std::string chosen = reply.chosen;  // The policy need not be read twice.
    raw.algorithm = chosen.c_str();
    const nb::object workspace =
        reply.workspace_bytes > 0 ? library.attr("workspace")(inputs[0], reply.workspace_bytes) : nb::none();
    if (!workspace.is_none()) raw.workspace = operands.add(workspace).data;
    const nb::gil_scoped_release unlocked;
    result = kernels.run(kernels.context, &raw, &reply);
  }
  if (result == LOCKSTEP_OK) return nb::none();
  const std::string cause = std::string(op) + ": " + reply.message;
  if (result == LOCKSTEP_UNSUPPORTED) return nb::str(cause.c_str());
  if (result == LOCKSTEP_REJECTED) throw nb::value_error(cause.c_str());
  throw std::runtime_error(cause);
}

}  // namespace lockstep::python
