// The built-in operations. Each name is a folder here, which holds all that the harness knows of it.
#pragma once

#define LOCKSTEP_FOR_EACH_OPERATION(X) \
  X(topk)                              \
  X(segmented_topk)                    \
  X(searchsorted) X(bucketize) X(concat) X(split_v) X(dynamic_stitch) X(dynamic_partition) X(where)
