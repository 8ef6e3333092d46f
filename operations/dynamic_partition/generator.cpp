#include <algorithm>

#include "operations/common/generator.h"

namespace lockstep::properties {

Case draw_dynamic_partition(std::int64_t budget) {
  const Shape slice = draw_slice_shape(budget);
  const std::int64_t count = fit("count", draw_main_size(budget / std::max<std::int64_t>(product(slice), 1)));
  const std::int64_t most =
      draw_chance(92) ? std::min<std::int64_t>(budget, 300) : std::min<std::int64_t>(16 * budget, 99'999);
  const std::int64_t partitions =
      std::max<std::int64_t>(fit("num_partitions", 1 + draw_size(most, {255, 1023, 2047})), 1);
  const TensorType id_type{draw_index_dtype(), draw_factors(count, 3)};
  // A low bound leaves partitions empty, and a bound of 1 makes all ids equal.
  const Recipe id_recipe{.kind = DataKind::Range,
                         .seed = draw_seed() >> 32,
                         .sorted = draw_chance(10),
                         .bound = draw_chance(75) ? partitions : 1 + draw_size(partitions - 1)};

  TensorType data_type{draw_any_dtype(), id_type.shape};
  data_type.shape.insert(data_type.shape.end(), slice.begin(), slice.end());
  Case test_case{.op = "dynamic_partition",
                 .attrs = {{"num_partitions", partitions}},
                 .inputs = {draw_payload(data_type), tensor_from(id_type, id_recipe)}};
  draw_threshold(test_case, "max_narrow_count", {0});

  if (count > 0 && count <= 4096 && draw_chance(12)) {
    const Tensor ids = load(test_case.inputs[1]);
    test_case.rejected = draw_chance(35);
    if (test_case.rejected) {
      ids.set_bits(draw_between(0, count - 1),
                   static_cast<std::uint64_t>(draw_bad_index(partitions, ids.dtype)));
    } else {
      for (std::int64_t i = 0; i < count; ++i) ids.set_bits(i, static_cast<std::uint64_t>(partitions - 1));
    }
    test_case.inputs[1] = ids;
  } else if (draw_chance(1)) {
    test_case.rejected = true;
    if (draw_chance(50)) {
      test_case.attrs["num_partitions"] = draw_between(-1, 0);
    } else {
      test_case.inputs[1] = Tensor(DType::Int32, {std::max<std::int64_t>(count, 1), 0, 2, 7, 11, 13, 17});
    }
  }
  return test_case;
}

}  // namespace lockstep::properties
