// Plugins on disk.
#pragma once

#include <lockstep/plugin.h>

#include <string>

namespace lockstep::harness {

/// Null if the plugin lacks this backend. Throws BadInput if it cannot be loaded.
const lockstep_implementation* load_plugin(const std::string& path, lockstep_backend backend);

}  // namespace lockstep::harness
