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
/// as long as the rest. The tensors come and go as capsules of their handles, and pass to the receiver.
nanobind::list run_torch_kernel(std::string_view op, const nanobind::list& handles,
                                const nanobind::tuple& attributes);

}  // namespace lockstep::python
