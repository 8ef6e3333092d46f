// Between DLPack arrays and the tensors of the plugin interface.
#pragma once

#include <lockstep/plugin.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <optional>
#include <string>

namespace lockstep::python {

namespace nb = nanobind;

/// Keeps an array's memory alive.
using Array = nb::ndarray<nb::ro>;

/// From a DLPack capsule, or an object that gives one. It never copies.
Array import_array(nb::handle object);

/// Points into `array`.
nb::dlpack::dltensor describe(const Array& array);

/// Whether arrays of this type describe themselves through DLPack's C functions, which is several times
/// quicker.
bool lends_arrays(nb::handle type);

/// Points into `object`, if its type lends arrays.
std::optional<nb::dlpack::dltensor> borrow_array(nb::handle object);

/// Points where `array` does. Only its rows may have gaps between them.
lockstep_tensor as_tensor(const nb::dlpack::dltensor& array);

/// An array of `library` ("numpy", "torch" or "cupy") over memory that the caller keeps alive.
nb::object view(const lockstep_tensor& tensor, const std::int64_t* strides, const std::string& library,
                bool on_gpu);

}  // namespace lockstep::python
