#include "benchmarks/measure.h"
#include "harness/cli/options.h"

namespace lockstep::cli {

ExitStatus worker_command() {
  Server::serve(find_implementation, {{benchmarks::kMeasureRequest, benchmarks::serve_measure}});
  return ExitStatus::Passed;
}

}  // namespace lockstep::cli
