#pragma once

#include <lockstep/segmented_topk.h>

#include "kernels/common/report.h"
#include "kernels/topk/algorithms.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

/// The length of a segment, after reporting whatever is wrong with it.
SIMT_DEVICE std::int64_t checked_length(const Rows& rows, std::int64_t segment, DeviceStatus* status) {
  const Segments::Extent extent = rows.segments.at(segment);
  if (!extent.valid) report(status, DeviceStatus::BadOffsets);
  if (!rows.winners.indices.wide && extent.length - 1 > INT32_MAX)
    report(status, DeviceStatus::SegmentTooLong);
  return extent.length;
}

Status sort_segments(const Rows& rows, DeviceStatus* status, Execution& execution);
Status bin_segments(const Rows& rows, DType dtype, DeviceStatus* status, const SegmentedTopkPolicy& policy,
                    Execution& execution);

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
