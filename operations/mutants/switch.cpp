// The entry point of mutants.so.
#include "operations/own_kernels.h"

/// The patched kernels test this. It counts in the order of kernel_mutants.cmake.
int lockstep_active_mutant = -1;

extern "C" [[gnu::visibility("default")]] const lockstep_implementation* lockstep_mutated_kernels(
    int mutant) {
  lockstep_active_mutant = mutant;
  return lockstep::emulated_kernels();
}
