// Files in Hugging Face's safetensors format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/tensor/tensor.h"

namespace lockstep::harness {

// Each throws BadInput that names the file and the cause.
std::vector<std::string> safetensors_names(const std::filesystem::path& path);
/// Reads the header alone. An empty name stands for the only tensor that there is.
TensorType read_safetensor_type(const std::filesystem::path& path, const std::string& name);
Tensor read_safetensor(const std::filesystem::path& path, const std::string& name);

}  // namespace lockstep::harness
