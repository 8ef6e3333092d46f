// What can be said of a generated case without making its data.
#pragma once

#include <map>
#include <string>

#include "harness/model/operation.h"

namespace lockstep::properties {

/// The case's problem with zeros, or no data at all, in place of its recipes.
harness::Problem outline_of(const harness::Case& test_case);

struct Sizes {
  /// The operation's sizes and integer attributes. Of one that repeats, as a segment's length, the greatest.
  std::map<std::string, std::int64_t> named;
  /// The elements of the inputs or of the outputs, or what stands for a reference's steps if that is more.
  double work = 0;
};

Sizes sizes_of(const harness::Case& test_case);

}  // namespace lockstep::properties
