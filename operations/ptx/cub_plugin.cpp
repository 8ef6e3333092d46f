#define LOCKSTEP_PLUGIN_BACKEND LOCKSTEP_BACKEND_CUDA
#include "operations/peers/adapters.h"

using namespace lockstep::benchmarks;

LOCKSTEP_PLUGIN("cub", cub_topk(), cub_segmented_topk(), cub_where())
