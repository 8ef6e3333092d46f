// Concat's entry points.
#include "kernels/concat/parts_operation.h"

namespace lockstep::inline LOCKSTEP_TARGET {

using Concat = parts::PartsOperation<ConcatBuffers, true>;

const PartsPolicy& default_concat_policy() {
  using enum PartsFeature;
  static const auto policy = with_rules<PartsPolicy>({
      {PartsAlgorithm::Staged, {at_least(Rows, 16), at_most(MeanPartRowBytes, 127), at_least(Parts, 8)}},
  });
  return policy;
}

Plan<PartsAlgorithm> plan_concat(const ConcatProblem& problem, PartsAlgorithm algorithm,
                                 const PartsPolicy& policy) {
  return Dispatch<Concat>::plan(problem, algorithm, policy);
}

Status concat(const ConcatProblem& problem, const ConcatBuffers& buffers, Workspace workspace, Stream stream,
              PartsAlgorithm algorithm, const PartsPolicy& policy) {
  return Dispatch<Concat>::call(problem, buffers, workspace, stream, algorithm, policy);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
