// The data that the calls of a check get, which need not be what the case states.
#pragma once

#include <filesystem>

#include "harness/model/operation.h"

namespace lockstep::harness {

/// What the second call gets, in the buffers of the first.
Problem second_problem(const Operation& operation, const Problem& first, const Declaration& declaration,
                       const Setup& setup);

/// A case that is not raw, and states what the first or second call of `test_case` gets. An input that
/// differs from the original's is spelled out if it is small, and otherwise written to `<stem>-<input>.npy`.
Case case_of_call(const Case& test_case, const Declaration& declaration, bool second_call,
                  const std::filesystem::path& stem);

}  // namespace lockstep::harness
