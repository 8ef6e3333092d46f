// Cases for any operation that a signature declares. They are made of the draws of draw.h.
#pragma once

#include "harness/declared/signature.h"
#include "properties/draw.h"

namespace lockstep::properties {

/// About how many steps the reference takes.
double reference_steps(const Signature& signature, const Attributes& attrs);

/// Every axis, dtype variable and attribute. The largest tensor has about `budget` elements more than it
/// must. Throws BadInput if the signature's conditions cannot be met.
Attributes draw_attributes(const Signature& signature, std::int64_t budget, std::int64_t max_elements);

/// Data of many scales and patterns, within the declared values.
std::vector<TensorSource> draw_inputs(const Signature& signature, const Attributes& attrs);

inline Case draw_case(const Signature& signature, std::int64_t budget, std::int64_t max_elements) {
  Case test_case{.op = signature.name,
                 .attrs = draw_attributes(signature, budget, max_elements),
                 .raw = signature.prepares};
  test_case.inputs = draw_inputs(signature, test_case.attrs);
  return test_case;
}

}  // namespace lockstep::properties
