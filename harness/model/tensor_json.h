// Tensors as case files write them.
#pragma once

#include "harness/model/case.h"
#include "harness/support/json.h"

namespace lockstep::harness {

/// `folder` is where a relative .npy path starts.
TensorSource tensor_from_json(const Json& json, const std::filesystem::path& folder);
Json to_json(const TensorSource& source);

std::uint64_t scalar_from_json(DType dtype, const Json& json);
Json scalar_to_json(DType dtype, std::uint64_t bits);

}  // namespace lockstep::harness
