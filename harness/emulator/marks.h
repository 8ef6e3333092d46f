// The rare branches that kernels mark with simt::mark.
#pragma once

#include <map>
#include <string>

namespace lockstep::emulator {

/// Every mark in the program, and whether an emulated thread has reached it.
const std::map<std::string, bool>& marks();

}  // namespace lockstep::emulator
