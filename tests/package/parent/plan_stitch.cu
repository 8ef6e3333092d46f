// Planning needs no GPU.
#include <lockstep/dynamic_stitch.h>

#include <array>

int main() {
  const std::array<std::int64_t, 1> counts{4};
  const auto plan = lockstep::plan_dynamic_stitch({.rows = 4, .counts = counts});
  return plan.status.ok() && plan.algorithm != lockstep::DynamicStitchAlgorithm::Auto ? 0 : 1;
}
