#include "python/native/arrays.h"

#include <lockstep/dtype.h>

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

template <class Library>
nb::object view_as(const lockstep_tensor& tensor, bool on_gpu) {
  const std::vector<std::size_t> shape(tensor.shape, tensor.shape + tensor.rank);
  std::vector<std::int64_t> strides(shape.size(), 1);
  for (int axis = tensor.rank - 2; axis >= 0; --axis)
    strides[axis] = axis == tensor.rank - 2 ? tensor.row_stride : strides[axis + 1] * tensor.shape[axis + 1];
  return nb::ndarray<Library>(tensor.data, shape.size(), shape.data(), nb::handle(), strides.data(),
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

lockstep_tensor as_tensor(const Array& array) {
  int code = 0;
  while (code < kDTypeCount && dlpack_type(static_cast<DType>(code)) != array.dtype()) ++code;
  if (code == kDTypeCount) throw nb::type_error("the array's dtype is not one that lockstep takes");
  const std::size_t rank = array.ndim();
  const std::int64_t cols = rank == 0 ? 1 : array.shape_ptr()[rank - 1];
  // The stride of an axis with one element, or of an array with none, means nothing.
  const bool has_stride = rank == 2 && array.shape(0) > 1 && cols > 0;
  return {const_cast<void*>(array.data()), code, static_cast<std::int32_t>(rank), array.shape_ptr(),
          has_stride ? array.stride(0) : cols};
}

nb::object view(const lockstep_tensor& tensor, const std::string& library, bool on_gpu) {
  if (library == "torch") return view_as<nb::pytorch>(tensor, on_gpu);
  return library == "cupy" ? view_as<nb::cupy>(tensor, on_gpu) : view_as<nb::numpy>(tensor, on_gpu);
}

}  // namespace lockstep::python
