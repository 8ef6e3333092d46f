#pragma once

#include <cstdint>

#include "kernels/simt/simt.h"

namespace lockstep::testing {

/// Launches a kernel that was compiled for sm_75 alone, as a user's may be.
void copy_with_sm_75_code(simt::Launcher& launcher, const std::uint32_t* source, std::uint32_t* target);

}  // namespace lockstep::testing
