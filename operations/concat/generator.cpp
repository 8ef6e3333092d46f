#include "operations/common/parts_draws.h"

namespace lockstep::properties {

Case draw_concat(std::int64_t budget) {
  const Parts parts = draw_parts(budget);
  Case test_case = draw_parts_case("concat", parts);
  for (std::size_t i = 0; i < parts.sizes.size(); ++i)
    test_case.inputs.push_back(draw_payload(parts.part(i)));

  if (draw_chance(2)) {
    test_case.rejected = true;
    TensorType odd = parts.part(0);
    if (draw_chance(40)) {
      odd.dtype = draw_other_dtype(odd.dtype);
    } else if (odd.shape.size() > 1 && draw_chance(70)) {
      ++odd.shape[(parts.axis + 1) % odd.shape.size()];
    } else {
      odd.shape.push_back(1);
    }
    test_case.inputs.push_back(draw_payload(odd));
  }
  return test_case;
}

}  // namespace lockstep::properties
