// Makes the built-in operations known to the harness and its engines, none of which names one.
#pragma once

#include <lockstep/plugin.h>

#include <string>

namespace lockstep::operations {

/// Their contracts, features and shapes.
void register_builtins();
/// Apart from the rest, since Debian's RapidCheck cannot go into a shared library such as Python's module.
void register_generators();

/// `name` is "lockstep", a peer, a mutant, or the path of a plugin. Returns null if it lacks this backend,
/// and throws BadInput if it does not exist.
const lockstep_implementation* find_implementation(const std::string& name, lockstep_backend backend);

}  // namespace lockstep::operations
