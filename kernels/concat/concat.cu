// Concat's entry points.
#include "kernels/concat/parts_operation.h"

namespace lockstep::inline LOCKSTEP_TARGET {

using Concat = parts::PartsOperation<ConcatBuffers, true>;

std::int64_t feature_of(const ConcatProblem& problem, PartsFeature feature) {
  return Concat::feature(problem, feature);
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
