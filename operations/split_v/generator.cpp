#include "operations/common/parts_draws.h"

namespace lockstep::properties {

Case draw_split_v(std::int64_t budget) {
  const Parts parts = draw_parts(budget);
  Case test_case = draw_parts_case("split_v", parts);
  test_case.inputs = {draw_payload(parts.whole)};

  IntegerList sizes = parts.sizes;
  std::int64_t& any_size = sizes[draw_between(0, std::ssize(sizes) - 1)];
  if (draw_chance(3)) {
    test_case.rejected = true;
    if (draw_chance(30)) {
      sizes.insert(sizes.end(), {-1, -1});
    } else {
      any_size = draw_one_of<std::int64_t>({any_size + 1, any_size > 0 ? any_size - 1 : 2, -2, INT64_MAX});
    }
  } else if (draw_chance(30)) {
    any_size = -1;
  }
  test_case.attrs["size_splits"] = sizes;
  return test_case;
}

}  // namespace lockstep::properties
