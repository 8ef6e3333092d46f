// What the adapters of top-k and segmented top-k share.
#pragma once

#include <algorithm>

#include "operations/common/adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

/// Null if the call has the attribute `values`, and it is 0.
inline void* wanted_values(const plugin::Call& call) {
  const auto declines = [](const lockstep_attribute& attribute) {
    return std::string_view(attribute.name) == "values" && attribute.values[0] == 0;
  };
  return std::ranges::any_of(call.attributes(), declines) ? nullptr : call.output(0).data();
}

/// Adds `keys` to the adapter's declaration, which makes the fuzzer use those extensions.
inline Adapter declaring(std::string_view keys, Adapter adapter) {
  adapter.operation.declaration.insert(1, std::string(keys) + ",");
  return adapter;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
