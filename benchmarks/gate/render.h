// A comparison for a terminal and for a pull request. Both count every row, and list the gravest.
#pragma once

#include <string>

#include "benchmarks/gate/comparison.h"

namespace lockstep::benchmarks {

std::string as_table(const Comparison& comparison);
std::string as_markdown(const Comparison& comparison);
/// For programs, with every row.
std::string as_json(const Comparison& comparison);

}  // namespace lockstep::benchmarks
