/* How a plugin declares operations of its own. It is optional, and no part of plugin.h's version. */
#ifndef LOCKSTEP_DEFINITION_H_
#define LOCKSTEP_DEFINITION_H_

#include <lockstep/plugin.h>

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C. */
#ifdef __cplusplus
extern "C" {
#endif

/* The tensors of these calls are in host memory, whatever the plugin's backend. Every float is a float64,
 * except that the reference is also asked for float32 throughout (the dtype is in the attribute
 * "lockstep.floats"), which it may decline with LOCKSTEP_UNSUPPORTED. Otherwise that result skips the case.
 */
typedef lockstep_result (*lockstep_definition_step)(void* context, const lockstep_call* call,
                                                    lockstep_reply* reply);

typedef struct lockstep_definition {
  const char* description; /* JSON, as docs/declaring.md says. */
  void* context;
  /* Fills the outputs. Those that are written in place start as their inputs. */
  lockstep_definition_step reference;
  /* May be null. Returns LOCKSTEP_REJECTED, with the reason, if the outputs are no valid answer. */
  lockstep_definition_step predicate;
  /* May be null. Rewrites generated inputs in place. The call has no outputs. */
  lockstep_definition_step prepare;
} lockstep_definition;

/* The definition of this number, or null past the last. */
__attribute__((visibility("default"))) const lockstep_definition* lockstep_definitions(size_t index);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif /* LOCKSTEP_DEFINITION_H_ */
