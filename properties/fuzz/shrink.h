// Makes a failing case small.
#pragma once

#include <functional>

#include "harness/model/case.h"

namespace lockstep::properties {

/// Tries simpler setups, shapes, attributes and values, and keeps each one for which `still_fails` holds,
/// until none does or `seconds` are over. It knows no operation: a candidate that makes no sense is simply
/// one that does not fail in the same way.
harness::Case shrink(harness::Case failing, const std::function<bool(const harness::Case&)>& still_fails,
                     double seconds);

}  // namespace lockstep::properties
