#include <algorithm>
#include <numeric>

#include "harness/support/hash.h"
#include "operations/common/generator.h"

namespace lockstep::properties {
namespace {

/// A permutation of the rows, or rows drawn at random, which leaves duplicates and gaps.
IntegerList draw_targets(std::int64_t count, std::int64_t rows, bool permutation) {
  const std::uint64_t seed = draw_seed();
  IntegerList targets(static_cast<std::size_t>(count));
  std::iota(targets.begin(), targets.end(), 0);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (permutation) {
      std::swap(targets[i], targets[mix(seed, i) % (i + 1)]);
    } else {
      targets[i] = static_cast<std::int64_t>(mix(seed, i) % static_cast<std::uint64_t>(rows));
    }
  }
  return targets;
}

/// As the indices from a partition are.
void sort_each_input(std::span<std::int64_t> targets, const IntegerList& counts) {
  for (const std::int64_t count : counts) {
    std::ranges::sort(targets.first(static_cast<std::size_t>(count)));
    targets = targets.subspan(static_cast<std::size_t>(count));
  }
}

}  // namespace

Case draw_dynamic_stitch(std::int64_t budget) {
  const Shape slice = draw_slice_shape(budget);
  // The indices are spelled out, which limits their number.
  const std::int64_t most = std::min<std::int64_t>(budget / std::max<std::int64_t>(product(slice), 1), 40000);
  const std::int64_t inputs = draw_part_count(most);
  IntegerList counts(static_cast<std::size_t>(inputs));
  for (std::int64_t& count : counts) {
    count = fit("count", draw_chance(15) ? 1 : draw_main_size(std::max<std::int64_t>(most / inputs, 2)));
    if (is_aimed()) count = std::min(count, (std::int64_t{1} << 18) / inputs);
  }
  const std::int64_t total = std::reduce(counts.begin(), counts.end());

  const bool permutation = draw_chance(45);
  const std::int64_t rows = permutation ? total : 1 + draw_main_size(2 * total + 2);
  IntegerList targets = draw_targets(total, rows, permutation);
  if (draw_chance(30)) sort_each_input(targets, counts);
  // Now and then the promise is broken, which must still be safe.
  Case test_case{.op = "dynamic_stitch",
                 .attrs = {{"unique", draw_chance(permutation ? 75 : 6)}},
                 .rejected = total > 0 && draw_chance(4)};
  if (test_case.rejected || draw_chance(60)) test_case.attrs["rows"] = rows;
  const DType usual_index_dtype = draw_index_dtype();
  const bool bad_index = test_case.rejected && draw_chance(75);
  if (bad_index) targets[draw_between(0, total - 1)] = draw_bad_index(rows, usual_index_dtype);

  const DType dtype = draw_any_dtype();
  std::vector<TensorSource> data;
  for (std::span<const std::int64_t> rest = targets; const std::int64_t count : counts) {
    Shape shape = draw_factors(count, 3);
    test_case.inputs.emplace_back(
        Tensor::of_integers(draw_chance(90) ? usual_index_dtype : DType::Int64, shape, rest));
    rest = rest.subspan(static_cast<std::size_t>(count));
    shape.insert(shape.end(), slice.begin(), slice.end());
    data.push_back(draw_payload({dtype, shape}));
  }
  if (test_case.rejected && !bad_index) {
    test_case.inputs.emplace_back(Tensor(DType::Int32, {}));
    Shape other_slice = slice;
    other_slice.push_back(2);
    data.push_back(draw_payload(draw_chance(50) ? TensorType{dtype, other_slice}
                                                : TensorType{draw_other_dtype(dtype), slice}));
  }
  test_case.inputs.insert(test_case.inputs.end(), data.begin(), data.end());
  draw_threshold(test_case, "max_narrow_count", {0});
  if (draw_chance(50)) test_case.setup.policy["min_windowed_rows"] = 0;
  return test_case;
}

}  // namespace lockstep::properties
