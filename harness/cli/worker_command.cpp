#include "harness/cli/worker_command.h"

#include "benchmarks/measure.h"
#include "benchmarks/peers/peers.h"

#include "properties/mutants/mutants.h"

namespace lockstep::cli {

using namespace harness;

ExitStatus worker_command(const ImplementationFinder& find_python) {
  const auto find = [&](const std::string& name, lockstep_backend backend) {
    if (find_python && is_python_file(name)) return find_python(name, backend);
    if (name.starts_with(properties::kMutantPrefix))
      return properties::find_mutant(name.substr(properties::kMutantPrefix.size()), backend);
    return benchmarks::is_peer(name) ? benchmarks::find_peer(name, backend)
                                     : find_implementation(name, backend);
  };
  Server::serve(find, benchmarks::benchmark_handlers());
  return ExitStatus::Passed;
}

}  // namespace lockstep::cli
