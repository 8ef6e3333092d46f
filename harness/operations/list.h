// The one list of operations. Each name is a file in harness/operations, harness/adapters and
// properties/generators.
#pragma once

#define LOCKSTEP_FOR_EACH_OPERATION(X) X(topk)
