// Writes NumPy's .npy files.
#pragma once

#include <filesystem>

#include "harness/tensor/tensor.h"

namespace lockstep::harness {

/// A dtype that NumPy lacks is written as unsigned integers of its width.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace lockstep::harness
