/* A plugin's untimed step before a call. It is optional, and no part of plugin.h's version. */
#ifndef LOCKSTEP_PREPARATION_H_
#define LOCKSTEP_PREPARATION_H_

#include <lockstep/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Precedes run with the same call, whose inputs are in place, and enqueues what a user would do once for many
 * calls: zeroing the workspace, or planning from the lengths. Before several runs on the same inputs it is
 * called once. `context` is the implementation's. */
__attribute__((visibility("default"))) lockstep_result lockstep_plugin_prepare(void* context,
                                                                               const lockstep_call* call,
                                                                               lockstep_reply* reply);

#ifdef __cplusplus
}
#endif

#endif /* LOCKSTEP_PREPARATION_H_ */
