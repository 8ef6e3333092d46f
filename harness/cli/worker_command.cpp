#include "benchmarks/measure.h"
#include "benchmarks/peers/peers.h"
#include "harness/cli/options.h"
#include "properties/mutants/mutants.h"

namespace lockstep::cli {

ExitStatus worker_command() {
  const auto find = [](const std::string& name, lockstep_backend backend) {
    if (name.starts_with(properties::kMutantPrefix))
      return properties::find_mutant(name.substr(properties::kMutantPrefix.size()), backend);
    return benchmarks::is_peer(name) ? benchmarks::find_peer(name, backend)
                                     : find_implementation(name, backend);
  };
  Server::serve(find, benchmarks::benchmark_handlers());
  return ExitStatus::Passed;
}

}  // namespace lockstep::cli
