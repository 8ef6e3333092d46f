#define LOCKSTEP_PLUGIN_BACKEND LOCKSTEP_BACKEND_CUDA
#include "operations/peers/adapters.h"

using namespace lockstep::benchmarks;

LOCKSTEP_PLUGIN("thrust", thrust_searchsorted(), thrust_bucketize())
