// NumPy's .npy files, of format 1.0 to 3.0, in either byte order and either axis order.
#pragma once

#include <filesystem>
#include <optional>

#include "harness/tensor/tensor.h"

namespace lockstep::harness {

/// Reads the header alone, and checks that the file is as long as it says. NumPy has no bfloat16 or float8:
/// with `stated` set to one, a file of voids or integers of its width is taken as its bits. Throws BadInput.
TensorType read_npy_type(const std::filesystem::path& path, std::optional<DType> stated);

Tensor read_npy(const std::filesystem::path& path, std::optional<DType> stated);

}  // namespace lockstep::harness
