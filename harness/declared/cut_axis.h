// The edit by which a declared operation's case shrinks.
#pragma once

#include <optional>
#include <string>

#include "harness/declared/signature.h"
#include "harness/model/case.h"

namespace lockstep::harness {

/// The case, which states all its axes, without the positions [begin, end) of one of them, or of an integer
/// attribute that shapes depend on. Every input that has the axis is cut, and indices into it follow. Nothing
/// if the operation does not take the new sizes.
std::optional<Case> with_axis_cut(const Signature& signature, Case test_case, const std::string& axis,
                                  std::int64_t begin, std::int64_t end);

}  // namespace lockstep::harness
