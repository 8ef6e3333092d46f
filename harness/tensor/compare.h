#pragma once

#include <optional>
#include <string>

#include "harness/tensor/tensor.h"

namespace lockstep::harness {

/// Compares bit for bit. Returns the first differing position with both values, or nothing if there is none.
std::optional<std::string> first_difference(const Tensor& actual, const Tensor& expected);

}  // namespace lockstep::harness
