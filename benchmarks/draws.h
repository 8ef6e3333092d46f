// Random numbers that are the same with every standard library, so that suites and policies can be
// reproduced.
#pragma once

#include <cmath>
#include <cstdint>

#include "harness/support/hash.h"

namespace lockstep::benchmarks {

class Draws {
 public:
  explicit Draws(std::uint64_t seed) : seed_(harness::mix(seed, 0)) {}

  std::size_t below(std::size_t bound) { return next() % bound; }
  double between(double low, double high) {
    return std::lerp(low, high, static_cast<double>(next() >> 11) * 0x1p-53);
  }

 private:
  std::uint64_t next() { return harness::mix(seed_, counter_++); }

  std::uint64_t seed_;
  std::uint64_t counter_ = 0;
};

}  // namespace lockstep::benchmarks
