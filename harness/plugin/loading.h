// Plugins on disk.
#pragma once

#include <lockstep/plugin.h>

#include <string>

namespace lockstep::harness {

/// Null if the plugin lacks this backend. Throws BadInput if it cannot be loaded.
const lockstep_implementation* load_plugin(const std::string& path, lockstep_backend backend);

/// Lets the emulator in a library from dlopen, if it has one, count its blocks where this process's does.
void share_heartbeat(void* library);

/// The untimed step before the calls of a loaded plugin, or null.
decltype(lockstep_implementation::run) preparation_of(const lockstep_implementation& table);

/// The message of a reply that this thread just got from `table`, with the part that did not fit.
std::string whole_message(const lockstep_implementation& table, const lockstep_reply& reply);

}  // namespace lockstep::harness
