// What each operation's generator.cpp defines.
#pragma once

#include "operations/list.h"
#include "properties/draw.h"

namespace lockstep::properties {

// Each draws a case of about `budget` elements or fewer.
#define LOCKSTEP_DECLARE_GENERATOR(name) Case draw_##name(std::int64_t budget);
LOCKSTEP_FOR_EACH_OPERATION(LOCKSTEP_DECLARE_GENERATOR)
#undef LOCKSTEP_DECLARE_GENERATOR

}  // namespace lockstep::properties
