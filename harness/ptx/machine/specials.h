// Special registers.
#pragma once

#include <optional>

#include "harness/ptx/program/program.h"

namespace lockstep::ptx {

/// For a name such as "%tid.x". The slot is left to the caller.
std::optional<Special> special_named(std::string_view name);

}  // namespace lockstep::ptx
