// The worker process. The command is its own worker, except for Python files: then the Python package is.
#pragma once

#include <string>

#include "harness/support/errors.h"
#include "harness/worker/server.h"

namespace lockstep::cli {

/// Stands for the references of the operations that the Python files before it implement.
inline constexpr const char* kBaselineFile = "(reference).py";

inline bool is_python_file(const std::string& implementation) {
  return implementation.ends_with(".py");
}

/// `find_python` is empty in a process without Python.
harness::ExitStatus worker_command(const harness::ImplementationFinder& find_python);

}  // namespace lockstep::cli
