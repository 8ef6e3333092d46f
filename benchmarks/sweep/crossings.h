// Where, along a line, one algorithm overtakes another.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::benchmarks {

/// Microseconds, by position on the axis and then by algorithm.
using LineTimes = std::map<std::int64_t, std::map<std::string, double>>;

struct Crossing {
  std::string faster_below;
  std::string faster_above;
  std::int64_t low = 0;   ///< The last position where the first is clearly faster.
  std::int64_t high = 0;  ///< The first where the second is.
  /// Where to measure next, or nothing if the gap is small or the two are level within it.
  std::optional<std::int64_t> next = std::nullopt;
};

/// Those of a sort with any other algorithm, and those that change the fastest of all. A sort's name holds
/// "sort".
std::vector<Crossing> find_crossings(const LineTimes& times);

}  // namespace lockstep::benchmarks
