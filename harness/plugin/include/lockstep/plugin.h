/* The interface behind which everything that lockstep checks or times sits. docs/testing.md lists the
 * tensors and attributes of each operation. Later versions only add members at the ends of the structs. */
#ifndef LOCKSTEP_PLUGIN_H_
#define LOCKSTEP_PLUGIN_H_

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { LOCKSTEP_PLUGIN_VERSION = 1 };

/* Where the pointers of a call point. No plugin is asked for the last: on the PTX interpreter it gives its
 * implementation for CUDA. */
typedef enum lockstep_backend {
  LOCKSTEP_BACKEND_HOST = 0,
  LOCKSTEP_BACKEND_CUDA = 1,
  LOCKSTEP_BACKEND_PTX = 2
} lockstep_backend;

typedef enum lockstep_result {
  LOCKSTEP_OK = 0,
  LOCKSTEP_REJECTED = 1,    /* The contract rejects this call. */
  LOCKSTEP_UNSUPPORTED = 2, /* The call is valid, but not for this algorithm. */
  LOCKSTEP_FAILED = 3,      /* A launch failed. */
  LOCKSTEP_BAD_TUNING = 4,  /* A tuning value is unknown or out of range. */
  LOCKSTEP_RAISED = 5       /* The code raised an exception. That is a rejection if the input is bad. */
} lockstep_result;

/* Row-major, unless the call has strides. `data` is null when planning. */
typedef struct lockstep_tensor {
  void* data;
  int32_t dtype; /* A lockstep::DType, from <lockstep/dtype.h>. */
  int32_t rank;
  const int64_t* shape;
  int64_t row_stride; /* Elements between runs along the last axis. Only top-k's input has gaps. */
} lockstep_tensor;

/* A number, a flag (0 or 1), a dtype, the position of a choice, the bits of a double, or a list of numbers.
 */
typedef struct lockstep_attribute {
  const char* name;
  const int64_t* values;
  size_t count;
} lockstep_attribute;

/* Valid only until the function that receives it returns. */
typedef struct lockstep_call {
  const char* op;
  const char* algorithm;
  const lockstep_tensor* inputs;
  size_t input_count;
  const lockstep_tensor* outputs;
  size_t output_count;
  const lockstep_attribute* attributes;
  size_t attribute_count;
  const lockstep_attribute* tuning; /* Overrides of lockstep's own thresholds. Others may ignore them. */
  size_t tuning_count;
  void* workspace;
  size_t workspace_bytes;
  int32_t* device_status; /* Zero before the call. Set it to report bad device data. */
  void* stream;           /* A cudaStream_t. On the host, a number that seeds the emulator's schedule. */
  /* For each tensor, the elements between neighbours along each axis. Both are null unless the declaration
   * has `layouts`, and may be null for a call whose tensors are all as lockstep_tensor describes them. */
  const int64_t* const* input_strides;
  const int64_t* const* output_strides;
} lockstep_call;

/* Zeroed before each use. */
typedef struct lockstep_reply {
  size_t workspace_bytes; /* From plan. */
  char chosen[64];        /* From plan: what an algorithm such as "auto" resolves to. */
  char message[256];      /* The cause of any result but LOCKSTEP_OK. */
  size_t shared_bytes;    /* From plan, for information: the most shared memory that a block takes. */
} lockstep_reply;

typedef struct lockstep_implementation {
  int32_t version; /* LOCKSTEP_PLUGIN_VERSION */
  const char* name;
  lockstep_backend backend;
  void* context; /* Passed to the functions below. */
  /* The name of algorithm `index` of `op`, or null past the last. */
  const char* (*algorithm)(void* context, const char* op, size_t index);
  /* JSON that says where `op` departs from the contract, or null if it does not. */
  const char* (*declaration)(void* context, const char* op);
  /* Says whether the call is supported, and sizes its workspace. */
  lockstep_result (*plan)(void* context, const lockstep_call* call, lockstep_reply* reply);
  /* Enqueues the call on its stream. */
  lockstep_result (*run)(void* context, const lockstep_call* call, lockstep_reply* reply);
  /* May be null. Follows run with the same call, and is never timed: it enqueues whatever brings the kernel's
   * own results into the outputs. After several runs it is called once, for the last. */
  lockstep_result (*collect)(void* context, const lockstep_call* call, lockstep_reply* reply);
} lockstep_implementation;

/* The one symbol that a plugin must export. It returns null for a backend that the plugin lacks. */
__attribute__((visibility("default"))) const lockstep_implementation* lockstep_plugin(
    lockstep_backend backend);

/* Optional, for a cause that does not fit lockstep_reply's message. It returns the whole text of the last one
 * that this thread wrote, or null. */
__attribute__((visibility("default"))) const char* lockstep_plugin_message(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif /* LOCKSTEP_PLUGIN_H_ */
