// Guesses a number at every configuration from its values at a few, by a Gaussian process (Rasmussen and
// Williams, 2006).
#pragma once

#include <map>
#include <span>
#include <vector>

#include "benchmarks/search/space.h"

namespace lockstep::benchmarks {

struct Guess {
  double mean = 0;
  double deviation = 0;
};

class Surrogate {
 public:
  /// By the configuration's position.
  using Known = std::map<std::size_t, double>;

  explicit Surrogate(std::vector<Coordinates> places);

  /// Learns how much each parameter matters, from several functions that are alike in that.
  void fit(std::span<const Known> functions);
  /// One for each configuration.
  [[nodiscard]] std::vector<Guess> guesses(const Known& known) const;
  /// From 0 to 1.
  [[nodiscard]] double likeness(std::size_t a, std::size_t b) const;

 private:
  std::vector<Coordinates> places_;
  std::vector<double> weights_;
};

}  // namespace lockstep::benchmarks
