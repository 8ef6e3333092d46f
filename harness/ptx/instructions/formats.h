// Floats of every width, by way of double.
#pragma once

#include "harness/ptx/program/decoder.h"

namespace lockstep::ptx {

/// Exact. Only the lowest element of `bits` counts.
double widen(std::uint64_t bits, Type type);
/// With `stays_finite`, what is too large becomes the largest number. Any NaN becomes the card's own.
std::uint64_t narrow(double value, Type type, Rounding rounding = Rounding::Nearest,
                     bool stays_finite = false);
/// A subnormal becomes a zero of its sign.
std::uint64_t flushed(std::uint64_t bits, Type type);
/// a + b, such that rounding it to any narrower type is as rounding the exact sum.
double sticky_sum(double a, double b);

/// Takes .rn and its like, and .ftz. Returns whether there was a rounding.
bool take_float_modifiers(Decoder& decoder);
/// Makes the host round as the instruction says while `compute` runs.
Compute in_rounding_mode(Instruction& form, Compute compute);

}  // namespace lockstep::ptx
