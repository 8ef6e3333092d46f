// Bucketize's boundaries as the caller gave them.
#pragma once

#include <lockstep/bucketize.h>

#include "kernels/common/execution.h"
#include "kernels/common/report.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

/// Reports boundary i if it is NaN, or below the one before.
SIMT_DEVICE void check_boundary(const float* boundaries, std::int64_t i, DeviceStatus* status) {
  const float boundary = boundaries[i];
  if (!(boundaries[i > 0 ? i - 1 : 0] <= boundary)) report(status, DeviceStatus::BadBoundaries);
}

/// Both checks and searches them, in one launch.
Status bucketize_by_teams(const BucketizeProblem& problem, const BucketizeBuffers& buffers,
                          Execution& execution);

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
