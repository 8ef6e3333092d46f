#include <set>

#include "cli/common.h"
#include "harness/model/registry.h"
#include "operations/mutants/mutants.h"

namespace lockstep::cli {

ExitStatus list_command(const CommonOptions& common, const std::string& what) {
  const auto worker = start_worker(common);
  if (what == "mutants") {
    for (const std::string& name : properties::mutant_names(worker->device().backend))
      fmt::print("{}\n", name);
    return ExitStatus::Passed;
  }
  std::set<std::string> printed;
  for (const Operation* operation : all_operations()) {
    if (!common.op.empty() && operation->name() != common.op) continue;
    for (const std::string& algorithm : worker->implementations()[0].select(operation->name(), "all")) {
      const std::string& name = what == "ops" ? operation->name() : algorithm;
      if (printed.insert(name).second) fmt::print("{}\n", name);
    }
  }
  return ExitStatus::Passed;
}

}  // namespace lockstep::cli
