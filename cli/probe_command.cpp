#include "cli/common.h"
#include "cli/findings.h"
#include "properties/fuzz/probe.h"

namespace lockstep::cli {

ExitStatus probe_command(const CommonOptions& common) {
  if (common.op.empty()) throw BadInput("probe needs --op");
  const auto worker = start_worker(common);
  const std::string algorithm = common.algorithm.empty()
                                    ? worker->implementations()[0].select(common.op, "all").front()
                                    : common.algorithm;
  print_backend(*worker);
  if (worker->device().backend == LOCKSTEP_BACKEND_HOST)
    fmt::print("Without a GPU, uses_stream, synchronizes and concurrent cannot be probed.\n");

  const properties::ProbeResult result = properties::probe(*worker, common.op, algorithm);
  if (!result.declaration) {
    fmt::print("No call passed under any promise. `fuzz` shows what goes wrong.\n");
    return ExitStatus::Inconclusive;
  }
  if (result.finding) {
    fmt::print("Even under this declaration a case fails.\n");
    print_item(name_of(result.finding->fault), detail_of(*result.finding));
  }
  fmt::print("This is what it does, which may be less than you meant it to:\n{}\n", *result.declaration);
  return result.finding ? ExitStatus::Wrong : ExitStatus::Passed;
}

}  // namespace lockstep::cli
