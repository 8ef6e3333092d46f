// Cuts a row-major tensor into parts along one axis: the inverse of concat.
#pragma once

#include <lockstep/concat.h>

namespace lockstep {

/// As for concat, except that one of the sizes may be -1, for all that the others leave.
using SplitVProblem = ConcatProblem;

struct SplitVBuffers {
  const void* whole = nullptr;
  std::span<void* const> parts = {};
};

inline namespace LOCKSTEP_TARGET {

const PartsPolicy& default_split_v_policy();

Plan<PartsAlgorithm> plan_split_v(const SplitVProblem& problem,
                                  PartsAlgorithm algorithm = PartsAlgorithm::Auto,
                                  const PartsPolicy& policy = default_split_v_policy());

Status split_v(const SplitVProblem& problem, const SplitVBuffers& buffers, Workspace workspace, Stream stream,
               PartsAlgorithm algorithm = PartsAlgorithm::Auto,
               const PartsPolicy& policy = default_split_v_policy());

}  // namespace LOCKSTEP_TARGET
}  // namespace lockstep
