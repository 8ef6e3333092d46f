// Division by a number that is known before the launch, as a multiplication.
#pragma once

#include "kernels/common/integer.h"
#include "kernels/simt/simt.h"

namespace lockstep::inline LOCKSTEP_TARGET {

/// T is uint32_t or uint64_t. Exact for every dividend.
template <class T>
class Divisor {
 public:
  struct Result {
    T quotient;
    T remainder;
  };

  Divisor() = default;
  SIMT_HOST_DEVICE explicit Divisor(T value) : value_(value), reciprocal_(kAllOnes<T> / value) {}

  [[nodiscard]] SIMT_HOST_DEVICE T value() const { return value_; }

  [[nodiscard]] SIMT_DEVICE Result divide(T dividend) const {
    // The reciprocal is rounded down, so the estimate is right or one short.
    const T estimate = simt::multiply_high(dividend, reciprocal_);
    const T rest = dividend - estimate * value_;
    return rest >= value_ ? Result{estimate + 1, rest - value_} : Result{estimate, rest};
  }

 private:
  T value_;
  T reciprocal_;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET
