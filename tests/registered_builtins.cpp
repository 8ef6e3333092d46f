// Linked into the tests of the harness, so that they start as the command does.
#include "operations/builtins.h"

namespace {

[[gnu::constructor]] void register_before_main() {
  lockstep::operations::register_builtins();
  lockstep::operations::register_generators();
}

}  // namespace
