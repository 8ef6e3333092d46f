// What a run on the PTX interpreter has covered.
#pragma once

#include "harness/worker/worker.h"

namespace lockstep::cli {

/// Of the worker's present process.
void print_inspection(harness::Worker& worker);

}  // namespace lockstep::cli
