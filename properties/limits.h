// The sizes that an operation and an implementation both allow.
#pragma once

#include <string>

#include "harness/model/operation.h"

namespace lockstep::properties {

/// What both allow. If that is nothing it is the operation's own, and the check then says that the case is
/// left out. Either may be null.
harness::Limit within_both(const harness::Limit* own, const harness::Limit* narrowed);

harness::Limit limit_of(const harness::Operation& operation, const harness::Declaration& declaration,
                        const std::string& name);

/// Its values from `low` to `high`. If there is none, the next larger one, or else its greatest.
harness::Limit narrowed_to(harness::Limit limit, std::int64_t low, std::int64_t high);

/// The greatest value of each size and integer attribute that has one.
std::map<std::string, std::int64_t> declared_tops(const harness::Operation& operation,
                                                  const harness::Declaration& declaration);

}  // namespace lockstep::properties
