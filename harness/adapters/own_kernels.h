// The two builds of lockstep's own kernels, as implementations.
#pragma once

#include <lockstep/plugin.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

inline namespace emulated {
const lockstep_implementation* emulated_kernels();

/// What a policy's conditions can test. Any implementation is tuned on the kernel library's features.
const std::vector<std::string>& feature_names(std::string_view op);
/// In the order of their names, or nothing for a call that the contract rejects. It reads no data.
std::optional<std::vector<std::int64_t>> features_of(const lockstep_call& call);
}  // namespace emulated

inline namespace gpu {
/// Present only in a build with CUDA.
const lockstep_implementation* gpu_kernels();
}  // namespace gpu

}  // namespace lockstep
