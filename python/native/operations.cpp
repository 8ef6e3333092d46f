#include "python/native/operations.h"

#include <bit>
#include <vector>

#include "python/native/kernel_call.h"

namespace lockstep::python {
namespace {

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

  [[nodiscard]] int gpu() const { return gpu_.value_or(kHost); }

 private:
  static int gpu_of(const nb::dlpack::device& device) {
    const int type = device.device_type;
    if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) return device.device_id;
    if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return kHost;
    throw nb::type_error("the array lies neither on a CUDA device nor in host memory");
  }

  nb::object export_;
  std::vector<Array> imported_;
  std::optional<int> gpu_;
};

std::int64_t integer_attribute(nb::handle name, nb::handle value) {
  std::int64_t number = 0;
  if (nb::try_cast(value, number)) return number;
  throw nb::value_error(
      nb::str("{} must be an integer of up to 64 bits, not {!r}").format(name, value).c_str());
}

}  // namespace

void call(const char* op, std::string algorithm, const nb::sequence& inputs, const nb::sequence& outputs,
          const nb::dict& attributes, bool validate, std::uintptr_t stream, nb::handle library) {
  Operands operands(library.attr("export"));
  const std::size_t input_count = nb::len(inputs);
  std::vector<lockstep_tensor> tensors;
  tensors.reserve(input_count + nb::len(outputs));
  for (const nb::sequence* arrays : {&inputs, &outputs}) {
    for (const nb::handle array : *arrays) tensors.push_back(operands.add(array));
  }

  KernelCall kernels(op, std::move(algorithm), operands.gpu(), validate);
  std::vector<std::int64_t> values;
  for (const auto& [name, value] : attributes) {
    values.clear();
    if (nb::isinstance<nb::list>(value)) {
      for (const nb::handle item : value) values.push_back(integer_attribute(name, item));
    } else {
      values.push_back(integer_attribute(name, value));
    }
    kernels.add_attribute(nb::borrow<nb::str>(name).c_str(), values);
  }

  const std::size_t bytes =
      kernels.plan(std::span(tensors).first(input_count), std::span(tensors).subspan(input_count));
  const nb::object workspace = bytes > 0 ? library.attr("workspace")(inputs[0], bytes) : nb::none();
  void* const memory = bytes > 0 ? operands.add(workspace).data : nullptr;
  const nb::gil_scoped_release unlocked;
  kernels.run(memory, std::bit_cast<void*>(stream));
}

}  // namespace lockstep::python
