// Between the tensors of a declared operation and those that the user's code takes and returns.
#pragma once

#include <string>
#include <vector>

#include "harness/tensor/tensor.h"

namespace lockstep::harness {

/// Those that are floats, in the dtype `floats`.
std::vector<Tensor> with_floats_as(DType floats, std::vector<Tensor> tensors);

/// `returned` in the dtype that is due. Throws BadInput about `what` if its shape is another, or if it has
/// fractions where integers are due, and Discarded if its integers do not fit.
Tensor conformed(const Tensor& returned, const TensorType& due, const std::string& what);

}  // namespace lockstep::harness
