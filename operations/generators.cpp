#include "operations/builtins.h"
#include "operations/common/generator.h"
#include "properties/cases.h"

namespace lockstep::operations {

void register_generators() {
#define LOCKSTEP_REGISTER(name) properties::register_generator(#name, properties::draw_##name);
  LOCKSTEP_FOR_EACH_OPERATION(LOCKSTEP_REGISTER)
#undef LOCKSTEP_REGISTER
}

}  // namespace lockstep::operations
