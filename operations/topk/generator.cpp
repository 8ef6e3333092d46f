#include "operations/common/selection_draws.h"

namespace lockstep::properties {
namespace {

/// A length or a k for each row, now and then outside [0, bound]; or none.
Tensor draw_row_limits(std::int64_t rows, std::int64_t bound) {
  IntegerList limits(static_cast<std::size_t>(draw_chance(25) ? 0 : rows));
  for (std::int64_t& limit : limits)
    limit =
        draw_chance(30) ? draw_one_of<std::int64_t>({-1, 0, 1, bound, bound + 1}) : draw_between(0, bound);
  return Tensor::of_integers(DType::Int32, {std::ssize(limits)}, limits);
}

}  // namespace

Case draw_topk(std::int64_t budget) {
  std::int64_t cols = fit("cols", draw_row_length(budget));
  const std::int64_t k = fit("k", draw_k(cols));
  if (cols < k) cols = fit("cols", k + cols);
  // A block a row costs the emulator as much as a few hundred elements.
  const std::int64_t most_rows = std::min(budget / std::max<std::int64_t>(cols, 1), 8 + budget / 512);
  const std::int64_t rows = draw_chance(4) ? 0 : 1 + draw_size(std::max<std::int64_t>(most_rows - 1, 0));
  Shape shape = draw_factors(fit("rows", rows), 2);
  shape.push_back(cols);

  Case test_case{.op = "topk", .attrs = {{"k", k}}, .inputs = {draw_tensor({draw_ordered_dtype(), shape})}};
  draw_selection_options(test_case);
  draw_threshold(test_case, "heap_shared_bytes", {256, 16384, 200000});
  if (draw_chance(40)) test_case.setup.row_padding = draw_size(40);

  if (draw_chance(2)) {
    test_case.rejected = true;
    switch (draw_between(0, 3)) {
      case 0:
        test_case.attrs["k"] = -1 - draw_size(std::int64_t{1} << 40);
        break;
      case 1:
        test_case.attrs["k"] = cols + 1 + draw_size(100);
        break;
      case 2:
        test_case.attrs["index_dtype"] = draw_one_of({DType::Int16, DType::UInt32, DType::Float32});
        break;
      default:
        test_case.inputs = {draw_tensor({draw_one_of({DType::Bool, DType::Complex64}), shape})};
    }
  } else if (takes_extension("ragged", 1) && draw_chance(25)) {
    const std::int64_t all_rows = type_of(test_case.inputs[0]).rows();
    test_case.inputs.emplace_back(draw_row_limits(all_rows, cols));
    if (draw_chance(60)) test_case.inputs.emplace_back(draw_row_limits(all_rows, k));
  } else if (budget > 20000 && rows * cols < 8192 && cols < 3000 && declared().dtypes.empty()) {
    // The unused budget goes to a row of floats that one block of `cluster` cannot hold in registers.
    test_case.inputs = {draw_tensor({DType::Float32, {fit("rows", 1), fit("cols", cols + 17000)}})};
    test_case.setup.policy["max_lone_length"] = test_case.setup.policy["max_surplus"] = 1 << 20;
  }
  return test_case;
}

}  // namespace lockstep::properties
