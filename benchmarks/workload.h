// A shape to time, and the files and suites that list them.
#pragma once

#include <functional>
#include <istream>
#include <string>
#include <vector>

#include "harness/operations/operation.h"

namespace lockstep::benchmarks {

struct Workload {
  std::string name;
  std::string op;
  std::string dtype;
  std::string params;
};

/// A workload whose words have been checked.
struct ParsedWorkload {
  const harness::Operation* operation = nullptr;
  std::function<harness::Problem()> make_problem;
  harness::Setup setup;
};

/// Quick, whatever the size. Throws BadInput.
ParsedWorkload parse_workload(const Workload& workload);

/// Throws BadInput that names the file, the line and the cause.
std::vector<Workload> read_workloads(const std::istream& stream, const std::string& name);

}  // namespace lockstep::benchmarks
