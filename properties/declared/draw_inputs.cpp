#include <algorithm>
#include <cmath>

#include "harness/tensor/scalar.h"
#include "properties/declared/draw_case.h"

namespace lockstep::properties {
namespace {

using Bounds = std::pair<double, double>;

/// Squares and short products of such numbers are far from overflowing float32, in which kernels may compute.
constexpr double kLargest = 4096;

double draw_power(int least, int most) {
  return std::ldexp(1, static_cast<int>(draw_between(least, most)));
}

double draw_signed(double size) {
  return (draw_chance(50) ? size : -size) * (1 + static_cast<double>(draw_between(0, 15)) / 16);
}

/// Each kind shows mistakes that the others hide.
Recipe draw_floats(std::uint64_t seed) {
  Recipe recipe{.seed = seed};
  Placement place{.min = -kLargest, .max = kLargest};
  switch (draw_kind(12)) {
    case 0:  // Large enough for exp to overflow.
      place.scale = draw_power(3, 8);
      break;
    case 1:  // Small enough for an epsilon to matter.
      place.scale = draw_power(-14, -5);
      break;
    case 2:  // A mean that dwarfs the spread: cancellation, and rows that are all negative.
      place.shift = draw_signed(draw_power(0, 8));
      place.scale = draw_power(-5, 0);
      break;
    case 3:  // Outliers.
      place.spread = static_cast<double>(draw_between(1, 4));
      break;
    case 4:  // One sign, so that a sum grows and its rounding does not cancel.
      recipe = uniform_recipe(DType::Float64, {0, 1}, seed);
      place.scale = recipe.placement->scale * draw_signed(draw_power(-2, 3));
      break;
    case 5:
      place.scale = 0;
      place.shift = draw_chance(25) ? 0 : draw_signed(draw_power(-4, 4));
      break;
    case 6:
      recipe.kind = DataKind::Ties;
      break;
    case 7:  // Mostly zeros, among which one lost element shows.
      recipe.kind = DataKind::Sparse;
      recipe.density = draw_one_of({0.01, 0.1, 0.5});
      place.scale = draw_signed(draw_power(-1, 5));
      place.spread = 1;
      break;
    case 8:  // A running maximum changes at every step, or never.
      recipe.kind = draw_one_of({DataKind::Ascending, DataKind::Descending});
      place.scale = draw_power(0, 4);
      break;
    default:
      place.scale = draw_power(-3, 2);
  }
  recipe.placement = place;
  return recipe;
}

Recipe draw_bounded(DType dtype, Bounds bounds, std::uint64_t seed) {
  const auto [low, high] = bounds;
  if (is_real_float(dtype) && (high - low > 2 * kLargest || draw_chance(25))) {
    // Near zero or the end that is closest to it, where a wide range has most of its scales.
    Recipe recipe = draw_floats(seed);
    if (low >= 0 || high <= 0) {
      recipe = uniform_recipe(DType::Float64, {0, 1}, seed);
      const double reach = std::min(high - low, 16.0) * draw_power(-10, 0) * (low >= 0 ? 1 : -1);
      recipe.placement = {
          .scale = recipe.placement->scale * reach, .shift = low >= 0 ? low : high, .spread = 1};
    }
    Placement& place = *recipe.placement;
    place.min = std::clamp(place.min, low, high);
    place.max = std::clamp(place.max, low, high);
    return recipe;
  }
  Recipe recipe = uniform_recipe(dtype, bounds, seed);
  Placement& place = *recipe.placement;
  switch (draw_between(0, 9)) {
    case 0:  // The two ends.
      recipe.bound = 2;
      place.scale = place.max - place.min;
      break;
    case 1:  // A few values, many times each.
      place.shift += place.scale * static_cast<double>(draw_between(0, recipe.bound - 1));
      recipe.bound = draw_between(1, 3);
      break;
    case 2:
      recipe.sorted = true;
      break;
    default:
      break;
  }
  return recipe;
}

}  // namespace

std::vector<TensorSource> draw_inputs(const Signature& signature, const Attributes& attrs) {
  // An odd input shows best beside plain ones.
  const int odd_percent = draw_one_of({0, 50, 50, 100, 100});
  std::vector<TensorSource> inputs;
  for (const TensorPattern& pattern : signature.inputs) {
    const TensorType type = pattern.type(attrs);
    const std::uint64_t seed = draw_seed() >> 32;
    const auto bounds = pattern.bounds(attrs);
    if (bounds || !is_real_float(type.dtype)) {
      inputs.push_back(tensor_from(type, draw_bounded(type.dtype, bounds.value_or(kUsualIntegers), seed)));
    } else {
      const bool is_odd = (is_aimed() && inputs.empty()) || draw_chance(odd_percent);
      inputs.push_back(tensor_from(type, is_odd ? draw_floats(seed) : Recipe{.seed = seed}));
      if (declared().asks_for_nan && type.size() > 0 && type.size() <= kMaxSpelledOut && draw_chance(25)) {
        const Tensor spoilt = load(inputs.back());
        spoilt.set_bits(draw_between(0, type.size() - 1), nearest_bits(type.dtype, NAN));
        inputs.back() = spoilt;
      }
    }
  }
  return inputs;
}

}  // namespace lockstep::properties
