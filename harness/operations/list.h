// The one list of operations. Each name is a file in harness/operations, harness/adapters and
// properties/generators.
#pragma once

#define LOCKSTEP_FOR_EACH_OPERATION(X) \
  X(topk)                              \
  X(segmented_topk)                    \
  X(searchsorted) X(bucketize) X(concat) X(split_v) X(dynamic_stitch) X(dynamic_partition) X(where)
