// What each operation's shapes.cpp defines, and the shapes that two operations share.
#pragma once

#include <fmt/format.h>

#include "benchmarks/sweep/shapes.h"
#include "operations/list.h"

namespace lockstep::benchmarks {

#define LOCKSTEP_DECLARE_SHAPES(name) OperationShapes name##_shapes();
LOCKSTEP_FOR_EACH_OPERATION(LOCKSTEP_DECLARE_SHAPES)
#undef LOCKSTEP_DECLARE_SHAPES

/// For `binary_shared` against `binary`: copying the table pays only if enough queries follow.
inline Sizes query_counts(const SuiteContext& context) {
  return context.emulated() ? Sizes{1024} : Sizes{1 << 14, 1 << 19, 1 << 23};
}

/// For an operation that joins parts, or takes them apart.
OperationShapes shapes_of_parts(const std::string& op);

/// For one that moves slices: the words of a random shape.
struct RandomSlices {
  std::int64_t rows;
  std::int64_t width;
  std::int64_t parts;

  RandomSlices(ShapeDraws& draws, std::int64_t most_parts);
  [[nodiscard]] std::string words() const {
    return fmt::format("rows={} width={} parts={}", rows, width, parts);
  }
};

}  // namespace lockstep::benchmarks
