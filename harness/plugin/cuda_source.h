// Plugins that are given as a file of CUDA.
#pragma once

#include <lockstep/plugin.h>

#include <string>
#include <vector>

namespace lockstep::harness {

inline bool is_cuda_source(const std::string& name) {
  return name.ends_with(".cu");
}

/// Builds the plugin for the GPU or the interpreter, unless the cache has it, and returns its path. `flags`
/// are nvcc's, and may name further sources. Throws BadInput if it does not compile, and MachineFailure
/// without nvcc or if it calls what the interpreter lacks.
std::string build_plugin(const std::string& source, const std::vector<std::string>& flags,
                         lockstep_backend backend);

}  // namespace lockstep::harness
