// The two builds of lockstep's own kernels, as implementations.
#pragma once

#include <lockstep/plugin.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

/// What a policy's conditions can test, as in harness::Features.
struct OwnFeatures {
  std::vector<std::string> names;
  std::map<std::string, std::string> formulas;
  std::function<std::optional<std::vector<std::int64_t>>(const lockstep_call&)> of;
};

inline namespace emulated {
const lockstep_implementation* emulated_kernels();

const OwnFeatures& own_features(std::string_view op);
}  // namespace emulated

inline namespace gpu {
/// Present only in a build with CUDA.
const lockstep_implementation* gpu_kernels();
}  // namespace gpu

}  // namespace lockstep
