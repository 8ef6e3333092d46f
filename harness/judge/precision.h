// How coarsely a right kernel may round, which follows from the dtypes of a problem.
#pragma once

#include "harness/judge/judge.h"

namespace lockstep::harness {

/// The largest share of a normal number that rounding to this float dtype changes.
double unit_roundoff(DType dtype);
double smallest_subnormal(DType dtype);

/// The shares are unit roundoffs.
struct Precision {
  explicit Precision(const Question& question);

  double arithmetic;   ///< Of one operation: float32's, or float64's if the problem has nothing narrower.
  double accumulator;  ///< Of each step of a sum.
  double storage;      ///< Of a value between two steps, such as the probabilities in attention.
  double underflow;    ///< The absolute error of a stored value that is too small for float16, or 0.
  double negligible;   ///< So near the end of the arithmetic's range that its factors may have been flushed.
};

}  // namespace lockstep::harness
