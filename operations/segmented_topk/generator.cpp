#include <algorithm>

#include "operations/common/selection_draws.h"

namespace lockstep::properties {
namespace {

IntegerList draw_lengths(std::int64_t budget, std::int64_t k) {
  const std::int64_t segments =
      fit("segment_count", draw_chance(3) ? 0 : 1 + draw_size(std::min(budget, 12 + budget / 128), {512}));
  const std::int64_t mean = budget / std::max<std::int64_t>(segments, 1);
  const std::int64_t longest = draw_row_length(budget);
  const std::int64_t layout = draw_between(0, 6);
  const std::int64_t giant = draw_between(0, std::max<std::int64_t>(segments - 1, 0));
  IntegerList lengths;
  for (std::int64_t i = 0; i < segments; ++i) {
    switch (layout) {
      case 0:
        lengths.push_back(1);
        break;
      case 1:  // One giant among tiny ones.
        lengths.push_back(i == giant ? longest : draw_between(0, 3));
        break;
      case 2:  // A power law.
        lengths.push_back(longest / (1 + (i + giant) % segments) / 2);
        break;
      case 3:  // A ramp.
        lengths.push_back(2 * mean * i / segments);
        break;
      case 4:  // On each side of k.
        lengths.push_back(std::clamp<std::int64_t>(k + draw_between(-1, 1), 0, 2 * mean));
        break;
      default:  // On each side of every tier, which are powers of two.
        lengths.push_back(draw_main_size(2 * mean));
    }
  }
  // Runs of empty segments: first, last, or anywhere.
  for (std::int64_t run = draw_chance(40) ? draw_between(1, 2) : 0; run > 0; --run) {
    const auto at = draw_one_of<std::int64_t>({0, std::ssize(lengths), draw_between(0, std::ssize(lengths))});
    lengths.insert(lengths.begin() + at, static_cast<std::size_t>(draw_between(1, 4)), 0);
  }
  // A kernel with a large fixed k selects nothing from shorter segments.
  const std::int64_t lift = declared().limits.contains("k") && k > mean && draw_chance(50) ? k : 0;
  lengths.resize(static_cast<std::size_t>(fit("segment_count", std::ssize(lengths))));
  for (std::int64_t& length : lengths) length += draw_chance(70) ? lift : 0;
  fit_each("length", lengths);
  return lengths;
}

struct Offsets {
  Shape shape;
  IntegerList values;
  Shape data_shape;
};

/// Segment i lies within row i of a matrix.
Offsets draw_padded_rows(const IntegerList& lengths) {
  const std::int64_t unit = declared().pitch_alignment;  // So many elements of any dtype are aligned.
  const std::int64_t needed = (lengths.empty() ? 0 : std::ranges::max(lengths)) + draw_between(0, 5);
  const std::int64_t pitch = (needed + unit - 1) / unit * unit;
  const bool may_start_late = declared().segments != SegmentLayout::Prefixes;
  Offsets offsets{{std::ssize(lengths), 2}, {}, {std::ssize(lengths), pitch}};
  for (std::int64_t row = 0; const std::int64_t length : lengths) {
    const std::int64_t begin =
        row++ * pitch + (may_start_late && draw_chance(30) ? draw_between(0, pitch - length) : 0);
    offsets.values.insert(offsets.values.end(), {begin, begin + length});
  }
  return offsets;
}

Offsets draw_offsets(const IntegerList& lengths) {
  const bool packed = declared().segments == SegmentLayout::Packed;
  if (!packed && (declared().segments != SegmentLayout::Any || (lengths.size() < 8 && draw_chance(15))))
    return draw_padded_rows(lengths);
  const auto gap = [has_gaps = !packed && draw_chance(50)] { return has_gaps ? draw_between(0, 5) : 0; };
  if (packed || draw_chance(55)) {
    IntegerList ends{gap()};
    for (const std::int64_t length : lengths) ends.push_back(ends.back() + length);
    return {{std::ssize(ends)}, ends, {ends.back() + gap()}};
  }
  const bool overlapping = draw_chance(20);
  std::vector<std::pair<std::int64_t, std::int64_t>> pairs;
  std::int64_t size = 0;
  for (const std::int64_t length : lengths) {
    const std::int64_t begin = overlapping ? gap() : size + gap();
    size = std::max(size, pairs.emplace_back(begin, begin + length).second);
  }
  if (draw_chance(30)) std::ranges::reverse(pairs);
  Offsets offsets{{std::ssize(pairs), 2}, {}, {size + gap()}};
  for (const auto& [begin, end] : pairs) offsets.values.insert(offsets.values.end(), {begin, end});
  return offsets;
}

}  // namespace

Case draw_segmented_topk(std::int64_t budget) {
  std::int64_t k = fit("k", draw_k(draw_chance(60) ? std::min<std::int64_t>(budget, 40) : budget / 4));
  const IntegerList lengths = draw_lengths(budget, k);
  k = fit("k", std::min(k, 4 * budget / std::max<std::int64_t>(std::ssize(lengths), 1)));
  Offsets offsets = draw_offsets(lengths);

  Case test_case{.op = "segmented_topk", .attrs = {{"k", k}}, .rejected = !lengths.empty() && draw_chance(4)};
  if (test_case.rejected) {
    const auto at = static_cast<std::size_t>(draw_between(0, std::ssize(offsets.values) - 1));
    switch (draw_between(0, 3)) {
      case 0:
        test_case.attrs["k"] = std::int64_t{-1};
        break;
      case 1:
        offsets.values[0] = offsets.values[1] + 1;
        break;
      default:
        offsets.values[at] = draw_bad_index(product(offsets.data_shape) + 1, DType::Int64);
    }
  }
  test_case.inputs = {draw_tensor({draw_ordered_dtype(), offsets.data_shape}),
                      Tensor::of_integers(DType::Int64, offsets.shape, offsets.values)};
  draw_selection_options(test_case);
  draw_threshold(test_case, "min_split_length", {1, 40, 300, 3000});
  // Segments count as giants relative to a multiprocessor's part of the array.
  if (test_case.setup.policy.contains("min_split_length")) test_case.setup.policy["multiprocessors"] = 4;
  return test_case;
}

}  // namespace lockstep::properties
