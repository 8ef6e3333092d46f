// CUB and Thrust behind the plugin interface, so that they are verified and timed in the same run as ours.
#pragma once

#include <lockstep/plugin.h>

#include <string>

namespace lockstep::benchmarks {

inline bool is_peer(const std::string& name) {
  return name == "cub" || name == "thrust";
}

/// Null on the host, and in a build without CUDA.
const lockstep_implementation* find_peer(const std::string& name, lockstep_backend backend);

}  // namespace lockstep::benchmarks
