// Split_v's entry points. It runs concat's kernels in the other direction.
#include <lockstep/split_v.h>

#include "kernels/concat/parts_operation.h"

namespace lockstep::inline LOCKSTEP_TARGET {

using SplitV = parts::PartsOperation<SplitVBuffers, false>;

Plan<PartsAlgorithm> plan_split_v(const SplitVProblem& problem, PartsAlgorithm algorithm,
                                  const PartsPolicy& policy) {
  return Dispatch<SplitV>::plan(problem, algorithm, policy);
}

Status split_v(const SplitVProblem& problem, const SplitVBuffers& buffers, Workspace workspace, Stream stream,
               PartsAlgorithm algorithm, const PartsPolicy& policy) {
  return Dispatch<SplitV>::call(problem, buffers, workspace, stream, algorithm, policy);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
