#include "python/native/arrays.h"

#include <lockstep/dtype.h>

#include <array>
#include <unordered_map>
#include <vector>

namespace lockstep::python {
namespace {

nb::dlpack::dtype dlpack_type(DType dtype) {
  using enum nb::dlpack::dtype_code;
  auto code = is_signed_integer(dtype) ? Int : UInt;
  if (is_float(dtype)) code = dtype == DType::BFloat16 ? Bfloat : Float;
  if (is_complex(dtype)) code = Complex;
  if (dtype == DType::Bool) code = Bool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

DType dtype_of(const nb::dlpack::dtype& type) {
  using enum nb::dlpack::dtype_code;
  for (int code = 0; code < kDTypeCount; ++code) {
    if (dlpack_type(static_cast<DType>(code)) == type) return static_cast<DType>(code);
  }
  if (type.code == static_cast<std::uint8_t>(Float8_E4M3FN)) return DType::Float8E4M3FN;
  if (type.code == static_cast<std::uint8_t>(Float8_E5M2)) return DType::Float8E5M2;
  throw nb::type_error("the array's dtype is not one that lockstep takes");
}

/// DLPack's table of C functions for an array type, version 1, as far as the one that we call.
struct ExchangeApi {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  const void* earlier_version;
  std::array<void (*)(), 3> owning_functions;
  int (*borrow)(void* object, nb::dlpack::dltensor* array);
};

const ExchangeApi* exchange_api_of(nb::handle type) {
  // A failed look-up costs as much as the table saves. The GIL guards the map.
  static std::unordered_map<PyObject*, const ExchangeApi*> known;
  if (const auto entry = known.find(type.ptr()); entry != known.end()) return entry->second;
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  const auto* api =
      capsule.is_none() ? nullptr : static_cast<const ExchangeApi*>(nb::cast<nb::capsule>(capsule).data());
  if (api != nullptr && (api->major_version != 1 || api->borrow == nullptr)) api = nullptr;
  type.inc_ref();  // No later type may take its address.
  return known[type.ptr()] = api;
}

template <class Library>
nb::object view_as(const lockstep_tensor& tensor, const std::int64_t* strides, bool on_gpu) {
  const std::vector<std::size_t> shape(tensor.shape, tensor.shape + tensor.rank);
  return nb::ndarray<Library>(tensor.data, shape.size(), shape.data(), nb::handle(), strides,
                              dlpack_type(static_cast<DType>(tensor.dtype)),
                              on_gpu ? nb::device::cuda::value : nb::device::cpu::value)
      .cast(nb::rv_policy::reference);
}

}  // namespace

Array import_array(nb::handle object) {
  Array array;
  if (!nb::try_cast(object, array, false))
    throw nb::type_error("the array's dtype is not one that lockstep takes");
  return array;
}

bool lends_arrays(nb::handle type) {
  return exchange_api_of(type) != nullptr;
}

std::optional<nb::dlpack::dltensor> borrow_array(nb::handle object) {
  const ExchangeApi* api = exchange_api_of(object.type());
  if (api == nullptr) return std::nullopt;
  nb::dlpack::dltensor array;
  if (api->borrow(object.ptr(), &array) != 0) throw nb::python_error();
  return array;
}

nb::dlpack::dltensor describe(const Array& array) {
  return {const_cast<void*>(array.data()),
          {array.device_type(), array.device_id()},
          static_cast<std::int32_t>(array.ndim()),
          array.dtype(),
          const_cast<std::int64_t*>(array.shape_ptr()),
          const_cast<std::int64_t*>(array.stride_ptr()),
          0};
}

lockstep_tensor as_tensor(const nb::dlpack::dltensor& array) {
  const auto code = static_cast<std::int32_t>(dtype_of(array.dtype));
  const std::int64_t cols = array.ndim == 0 ? 1 : array.shape[array.ndim - 1];
  // The stride of an axis with one element, or of an array with none, means nothing.
  const bool has_stride = array.ndim == 2 && array.shape[0] > 1 && cols > 0;
  return {static_cast<std::byte*>(array.data) + array.byte_offset, code, array.ndim, array.shape,
          has_stride ? array.strides[0] : cols};
}

nb::object view(const lockstep_tensor& tensor, const std::int64_t* strides, const std::string& library,
                bool on_gpu) {
  if (library == "torch") return view_as<nb::pytorch>(tensor, strides, on_gpu);
  return library == "cupy" ? view_as<nb::cupy>(tensor, strides, on_gpu)
                           : view_as<nb::numpy>(tensor, strides, on_gpu);
}

}  // namespace lockstep::python
