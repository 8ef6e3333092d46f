// Says what the wrong elements of an output have in common, which often names the bug.
#pragma once

#include <string>
#include <vector>

#include "harness/tensor/tensor.h"

namespace lockstep::harness {

/// Phrases such as "only where cols >= 1024". `wrong` marks at least one element. `axes` may be empty.
std::vector<std::string> places_of(const std::vector<bool>& wrong, const Shape& shape,
                                   const std::vector<std::string>& axes);

/// Phrases such as "never written" and "off by a constant factor of 2".
std::vector<std::string> symptoms_of(const std::vector<bool>& wrong, const Tensor& actual,
                                     const Tensor& expected);

}  // namespace lockstep::harness
