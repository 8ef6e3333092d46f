#pragma once

#include <lockstep/status.h>

#include "kernels/simt/simt.h"

namespace lockstep::inline LOCKSTEP_TARGET {

/// Tells the caller of bad device data, if they gave a status word.
SIMT_DEVICE void report(DeviceStatus* word, DeviceStatus status) {
  if (word != nullptr)
    simt::publish(reinterpret_cast<std::int32_t*>(word), static_cast<std::int32_t>(status));
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
