#include "python/native/xla_kernels.h"

#ifdef LOCKSTEP_WITH_XLA
#include <lockstep/dtype.h>
#include <xla/ffi/api/ffi.h>

#include <bit>
#include <stdexcept>
#include <string>
#include <vector>

#include "python/native/kernel_call.h"

namespace lockstep::python {
namespace {

namespace ffi = xla::ffi;

template <class T>
T value_of(ffi::ErrorOr<T> result) {
  if (result.has_error()) throw std::runtime_error(result.error().message());
  return *result;
}

/// The attribute `dtypes` has lockstep's dtype of each input and output. Unless told otherwise, JAX has no
/// arrays of int64, and so those may come as int32 with a last axis of 2.
lockstep_tensor tensor_of(const ffi::AnyBuffer& buffer, std::int64_t dtype) {
  const bool is_paired =
      dtype == static_cast<std::int64_t>(DType::Int64) && buffer.element_type() == ffi::S32;
  const auto shape = buffer.dimensions();
  const auto rank = static_cast<std::int32_t>(shape.size()) - (is_paired ? 1 : 0);
  return {buffer.untyped_data(), static_cast<std::int32_t>(dtype), rank, shape.begin(),
          rank == 0 ? 1 : shape[rank - 1]};
}

/// `allocate(bytes)` gives workspace that lasts until the kernels are done.
template <class Allocate>
ffi::Error run_for_xla(int gpu, void* stream, const ffi::RemainingArgs& arguments,
                       const ffi::RemainingRets& results, const ffi::Dictionary& attributes,
                       Allocate allocate) {
  using Integers = ffi::Span<const std::int64_t>;
  try {
    const std::string op(value_of(attributes.get<std::string_view>("op")));
    KernelCall call(op.c_str(), std::string(value_of(attributes.get<std::string_view>("algorithm"))), gpu,
                    value_of(attributes.get<bool>("validate")));
    std::vector<std::string> names;
    for (const std::string_view name : attributes) names.emplace_back(name);
    for (const std::string& name : names) {
      const auto values = attributes.get<Integers>(name);
      if (values.has_value()) call.add_attribute(name.c_str(), {values->begin(), values->size()});
    }

    const Integers dtypes = value_of(attributes.get<Integers>("dtypes"));
    std::vector<lockstep_tensor> inputs;
    std::vector<lockstep_tensor> outputs;
    for (std::size_t i = 0; i < arguments.size(); ++i)
      inputs.push_back(tensor_of(value_of(arguments.get<ffi::AnyBuffer>(i)), dtypes[i]));
    for (std::size_t i = 0; i < results.size(); ++i)
      outputs.push_back(tensor_of(*value_of(results.get<ffi::AnyBuffer>(i)), dtypes[inputs.size() + i]));
    const std::size_t bytes = call.plan(inputs, outputs);
    call.run(bytes > 0 ? allocate(bytes) : nullptr, stream);
    return ffi::Error::Success();
  } catch (const std::invalid_argument& error) {
    return ffi::Error::InvalidArgument(error.what());
  } catch (const std::exception& error) {
    return ffi::Error::Internal(error.what());
  }
}

// XLA hands each argument over by value. NOLINTBEGIN(performance-unnecessary-value-param)
ffi::Error run_on_host(ffi::RemainingArgs arguments, ffi::RemainingRets results, ffi::Dictionary attributes) {
  std::vector<std::byte> workspace;
  return run_for_xla(kHost, nullptr, arguments, results, attributes, [&](std::size_t bytes) -> void* {
    workspace.resize(bytes);
    return workspace.data();
  });
}

ffi::Error run_on_gpu(std::int32_t gpu, void* stream, ffi::ScratchAllocator scratch,
                      ffi::RemainingArgs arguments, ffi::RemainingRets results, ffi::Dictionary attributes) {
  return run_for_xla(gpu, stream, arguments, results, attributes, [&](std::size_t bytes) {
    // XLA refuses to promise more alignment than this. The kernels align their workspace themselves.
    if (const auto memory = scratch.Allocate(bytes, 16)) return *memory;
    throw std::runtime_error("the GPU has no memory left for a workspace of " + std::to_string(bytes) +
                             " bytes");
  });
}
// NOLINTEND(performance-unnecessary-value-param)

XLA_FFI_DEFINE_HANDLER(kHostHandler, run_on_host, ffi::Ffi::Bind().RemainingArgs().RemainingRets().Attrs());
XLA_FFI_DEFINE_HANDLER(kGpuHandler, run_on_gpu,
                       ffi::Ffi::Bind()
                           .Ctx<ffi::DeviceOrdinal>()
                           .Ctx<ffi::PlatformStream<void*>>()
                           .Ctx<ffi::ScratchAllocator>()
                           .RemainingArgs()
                           .RemainingRets()
                           .Attrs());

}  // namespace
}  // namespace lockstep::python
#endif

nanobind::dict lockstep::python::xla_handlers() {
  nanobind::dict handlers;
#ifdef LOCKSTEP_WITH_XLA
  handlers["cpu"] = nanobind::capsule(std::bit_cast<void*>(kHostHandler));
  handlers["CUDA"] = nanobind::capsule(std::bit_cast<void*>(kGpuHandler));
#endif
  return handlers;
}
