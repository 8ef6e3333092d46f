// The harness's side of definition.h.
#pragma once

#include <lockstep/definition.h>

namespace lockstep::harness {

/// `table` must last as long as the process. Throws BadInput.
void register_definition(const lockstep_definition& table);

}  // namespace lockstep::harness
