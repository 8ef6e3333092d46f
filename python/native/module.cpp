// The extension module lockstep._native. lockstep/_native.pyi describes it.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <cstdio>

#include "cli/worker_command.h"
#include "harness/model/case_file.h"
#include "harness/model/registry.h"
#include "harness/support/version.h"
#include "operations/builtins.h"
#include "python/native/callables.h"
#include "python/native/definitions.h"
#include "python/native/operations.h"
#include "python/native/ptx.h"
#include "python/native/torch_kernels.h"
#include "python/native/xla_kernels.h"

namespace lockstep::python {
namespace {

using namespace harness;

void serve(nb::handle load) {
  const nb::gil_scoped_release unlocked;
  cli::worker_command([load](const std::string& path, lockstep_backend backend) {
    return find_callables(load, path, backend);
  });
  std::fflush(nullptr);
}

nb::object view_of(std::uintptr_t address, const std::string& dtype, const std::vector<std::int64_t>& shape,
                   const std::vector<std::int64_t>& strides, const std::string& library, bool on_gpu) {
  return view({std::bit_cast<void*>(address), static_cast<std::int32_t>(parse_dtype(dtype)),
               static_cast<std::int32_t>(shape.size()), shape.data(), 0},
              strides.data(), library, on_gpu);
}

std::vector<std::string> dtype_names(int count) {
  std::vector<std::string> names(count);
  for (int code = 0; code < count; ++code) names[code] = name_of(static_cast<DType>(code));
  return names;
}

void translate_bad_input(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const BadInput& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
}

}  // namespace
}  // namespace lockstep::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace lockstep;
  using namespace lockstep::python;
  operations::register_builtins();
  nb::register_exception_translator(translate_bad_input);
  module.attr("VERSION") = harness::version();
  module.attr("HAS_CUDA") = operations::find_implementation("lockstep", LOCKSTEP_BACKEND_CUDA) != nullptr;
  module.attr("DTYPES") = dtype_names(kDTypeCount);
  module.attr("NAMED_DTYPES") = dtype_names(kNamedDTypeCount);
  nb::list built_in;
  for (const harness::Operation* operation : harness::all_operations()) built_in.append(operation->name());
  module.attr("BUILT_IN") = built_in;
  module.def("call", call);
  module.def("torch_schemas", torch_schemas);
  module.def("implement_torch_kernels", implement_torch_kernels);
  module.def("run_torch_kernel", run_torch_kernel);
  module.def("xla_handlers", xla_handlers);
  module.def("lends_arrays", lends_arrays);
  module.def("serve", serve);
  define_ptx(module);
  module.def("declare", declare);
  module.def("schema_of", schema_of);
  module.def("load_case", load_case);
  module.def("view", view_of);
  module.def("check_declaration", [](const std::string& op, const std::string& json) {
    harness::parse_declaration(harness::find_operation(op), json);
  });
  module.def("check_case",
             [](const std::string& line, const std::string& folder) { harness::parse_case(line, folder); });
}
