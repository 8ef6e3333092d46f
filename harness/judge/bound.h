// How far rounding can take each float of a right kernel from the reference. docs/judging.md has the reasons.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/judge/precision.h"
#include "harness/judge/probes.h"

namespace lockstep::harness {

/// It starts with what is known without running the reference, which is enough for most right answers, and
/// grows step by step on demand. It never shrinks, so a verdict does not depend on what was asked before.
class DerivedBound {
 public:
  /// The question must outlive it.
  explicit DerivedBound(const Question& question);

  [[nodiscard]] double at(std::size_t output, std::int64_t element) const;

  /// Takes the next step, or returns false if that is of no use for an error of `excess` times the bound.
  bool widen(double excess);

 private:
  /// The parts of one output's bound.
  struct Slack {
    double rounding = 0;  ///< As a share of the element.
    double floor = 0;
    std::int64_t cols = 1;
    std::vector<double> of_row;
    std::vector<double> of_element;  ///< Empty before the first probe.
  };

  /// What a right kernel may be off by in one value, as a share of it.
  [[nodiscard]] double drift() const;
  void measure_inputs();
  void measure_float32_error(const Nudge& nudge);
  void measure_spread(std::uint64_t seed, bool with_intermediates);

  const Question& question_;
  Precision precision_;
  Probes probes_;
  std::vector<Slack> slack_;
  double terms_ = 1;  ///< In the longest sum.
  double drift_;
  double exponent_ = 0;  ///< A further share of each element.
  double underflow_ = 0;
  bool is_large_ = false;
  int steps_ = 0;
};

}  // namespace lockstep::harness
