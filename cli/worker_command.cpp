#include "cli/worker_command.h"

#include "benchmarks/measure.h"
#include "operations/builtins.h"

namespace lockstep::cli {

using namespace harness;

ExitStatus worker_command(const ImplementationFinder& find_python) {
  const auto find = [&](const std::string& name, lockstep_backend backend) {
    if (find_python && is_python_file(name)) return find_python(name, backend);
    return operations::find_implementation(name, backend);
  };
  Server::serve(find, benchmarks::benchmark_handlers());
  return ExitStatus::Passed;
}

}  // namespace lockstep::cli
