// An array of int32 or int64, told apart at run time so that kernels need no instantiation for each.
#pragma once

#include <cstdint>

#include "kernels/simt/base.h"

namespace lockstep::inline LOCKSTEP_TARGET {

struct IndexInput {
  const void* data = nullptr;
  bool wide = false;

  [[nodiscard]] SIMT_DEVICE std::int64_t load(std::int64_t at) const {
    return wide ? static_cast<const std::int64_t*>(data)[at] : static_cast<const std::int32_t*>(data)[at];
  }

  /// Calls `use(array)`, which keeps the choice out of a loop.
  template <class Use>
  SIMT_DEVICE void with_array(Use use) const {
    wide ? use(static_cast<const std::int64_t*>(data)) : use(static_cast<const std::int32_t*>(data));
  }
};

struct IndexOutput {
  void* data = nullptr;
  bool wide = false;

  [[nodiscard]] SIMT_DEVICE std::int64_t load(std::int64_t at) const {
    return IndexInput{data, wide}.load(at);
  }

  SIMT_DEVICE void store(std::int64_t at, std::int64_t index) const {
    if (wide) {
      static_cast<std::int64_t*>(data)[at] = index;
    } else {
      static_cast<std::int32_t*>(data)[at] = static_cast<std::int32_t>(index);
    }
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET
