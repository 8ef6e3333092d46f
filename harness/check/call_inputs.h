// The data that the calls of a check get, which need not be what the case states.
#pragma once

#include <filesystem>

#include "harness/model/operation.h"

namespace lockstep::harness {

/// What the second call gets, in the buffers of the first.
Problem second_problem(const Operation& operation, const Problem& first, const Declaration& declaration,
                       const Setup& setup);

/// Calls get one of so many problems. The first two calls get the first two, which have the case's shapes.
/// The others are smaller, where the operation allows it.
inline constexpr std::size_t kVariants = 6;

/// Later calls take them in no regular order, so that a result that is stale by any number of calls shows.
std::size_t variant_of_call(std::int64_t call);

/// `first` is the case as it loads.
Problem variant_problem(const Case& test_case, const Problem& first, const Declaration& declaration,
                        std::size_t variant);

/// A case that is not raw, and states what a call of `test_case` gets. An input that differs from the
/// original's is spelled out if it is small, and otherwise written to `<stem>-<input>.npy`.
Case case_of_call(const Case& test_case, const Declaration& declaration, std::int64_t call,
                  const std::filesystem::path& stem);

}  // namespace lockstep::harness
