// Python functions behind the plugin interface.
#pragma once

#include "python/native/arrays.h"

namespace lockstep::python {

/// `load(path, on_gpu)` gives a lockstep._bridge.Bridge, or None if the file's functions do not run there.
/// The result lasts as long as the process. The caller need not hold the GIL. Throws BadInput.
const lockstep_implementation* find_callables(nb::handle load, const std::string& path,
                                              lockstep_backend backend);

}  // namespace lockstep::python
