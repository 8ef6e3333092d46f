// What checking one case comes to.
#pragma once

#include <lockstep/dtype.h>

#include <optional>
#include <string>
#include <vector>

#include "harness/support/fault.h"

namespace lockstep::harness {

struct Finding {
  Fault fault = Fault::WrongResult;
  std::string detail;
  std::string algorithm = {};
  std::string chosen = {};  ///< What that algorithm resolved to, if it is a rule such as "auto".
  std::int64_t call = 0;    ///< Which of the check's calls failed. The case states the data of call 0 alone.
};

struct Verdict {
  std::optional<Finding> finding;
  std::vector<std::string> algorithms_run;
  std::string unsupported;  ///< Why not, if no algorithm ran.

  DType dtype = DType::Float32;  ///< Of the data.
  /// The check's time, without waits for a core and without compiling.
  double seconds = 0;
  /// What first calls took, if they were so much slower than the second that they must have compiled.
  double compile_seconds = 0;
  bool has_work = false;  ///< False for bad input, no data, or nothing to write: a pass then says little.
  bool has_workspace = false;  ///< Whether an algorithm asked for one.

  [[nodiscard]] bool passed() const { return !finding && !algorithms_run.empty(); }
};

}  // namespace lockstep::harness
