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
  std::string chosen = {};   ///< What that algorithm resolved to, if it is a rule such as "auto".
  bool second_call = false;  ///< Whether it came on the second data, which the case does not state.
};

struct Verdict {
  std::optional<Finding> finding;
  std::vector<std::string> algorithms_run;
  std::string unsupported;  ///< Why not, if no algorithm ran.

  DType dtype = DType::Float32;  ///< Of the data.
  /// Whether a first call was so much slower than the second that it must have compiled.
  bool compiled = false;
  bool has_work = false;  ///< False for bad input, no data, or nothing to write: a pass then says little.
  bool has_workspace = false;  ///< Whether an algorithm asked for one.

  [[nodiscard]] bool passed() const { return !finding && !algorithms_run.empty(); }
};

}  // namespace lockstep::harness
