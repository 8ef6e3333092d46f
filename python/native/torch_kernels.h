// Our kernels as PyTorch operators, `lockstep::OP_kernel`, that allocate and run without Python.
#pragma once

#include <nanobind/nanobind.h>

#include <map>
#include <string>
#include <string_view>

namespace lockstep::python {

/// For each operation, its operator's arguments and results. Those are the tensors and attributes of the
/// plugin interface.
std::map<std::string, std::string> torch_schemas();

/// The operators must have been defined by those schemas. It needs PyTorch 2.10 or later.
void implement_torch_kernels();

/// An operator's call without PyTorch's dispatcher, whose reading of Python's arguments takes several times
/// as long as the rest. The results are capsules of handles, as `make_handle` gives for a tensor. A handle
/// passes to its receiver.
nanobind::list run_torch_kernel(std::string_view op, const nanobind::list& inputs,
                                const nanobind::tuple& attributes, nanobind::handle make_handle);

}  // namespace lockstep::python
