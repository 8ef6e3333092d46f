// The draws that random shapes are made of.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <initializer_list>

#include "benchmarks/draws.h"
#include "benchmarks/sweep/suites.h"

namespace lockstep::benchmarks {

class ShapeDraws {
 public:
  explicit ShapeDraws(const SuiteContext& context)
      : draws_(context.seed), max_elements_(context.emulated() ? 4096 : std::int64_t{1} << 26) {}

  [[nodiscard]] std::int64_t max_elements() const { return max_elements_; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[draws_.below(choices.size())];
  }

  /// Uniform in its logarithm. A third are powers of two, as real sizes often are.
  std::int64_t size(std::int64_t low, std::int64_t high) {
    const double share = draws_.between(0, 1);
    const double ratio = static_cast<double>(high + 1) / static_cast<double>(low);
    auto drawn = static_cast<std::uint64_t>(static_cast<double>(low) * std::pow(ratio, share));
    if (draws_.below(3) == 0) drawn = std::bit_floor(drawn);
    return std::clamp(static_cast<std::int64_t>(drawn), low, std::max(low, high));
  }

  std::int64_t total() { return size(max_elements_ > 4096 ? 4096 : 64, max_elements_); }
  const char* ordered_dtype() {
    return pick(
        {"float32", "float32", "float32", "bfloat16", "float16", "int32", "int64", "float64", "uint8"});
  }
  const char* any_dtype() { return pick({"float32", "float32", "float16", "int64", "uint8"}); }

 private:
  Draws draws_;
  std::int64_t max_elements_;
};

}  // namespace lockstep::benchmarks
