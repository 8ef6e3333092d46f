#include "harness/tensor/recipe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <parallel/algorithm>

#include "harness/support/errors.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

double uniform(std::uint64_t random) {
  return (static_cast<double>(random >> 11) + 0.5) * 0x1p-53;
}

double normal(std::uint64_t random) {
  return std::sqrt(-2 * std::log(uniform(random))) * std::cos(2 * std::numbers::pi * uniform(mix(random, 0)));
}

/// Each element is a function of the seed and its position alone, so any number of cores can fill a tensor.
class Elements {
 public:
  Elements(DType dtype, const Recipe& recipe)
      : dtype_(dtype), recipe_(recipe), stream_(mix(recipe.seed, 0)), shared_(mix(recipe.seed, 1)) {}

  [[nodiscard]] std::uint64_t at(std::uint64_t position) const {
    const std::uint64_t bits = drawn(position);
    if ((recipe_.nan && recipe_.infinity) || !is_real_float(dtype_)) return bits;
    const double value = to_double(dtype_, bits & element_mask(dtype_));
    if (!recipe_.nan && std::isnan(value)) return nearest_bits(dtype_, 1);
    return !recipe_.infinity && std::isinf(value) ? bits - 1 : bits;
  }

 private:
  [[nodiscard]] std::uint64_t drawn(std::uint64_t position) const {
    const std::uint64_t random = mix(stream_, position);
    if (dtype_ == DType::Bool && recipe_.kind != DataKind::Sparse) return random >> 63;
    switch (recipe_.kind) {
      case DataKind::Ties:
        return nearest_bits(dtype_, std::round(2 * normal(random)));
      case DataKind::Narrow:
        if (is_float(dtype_)) return nearest_bits(dtype_, 1 + uniform(random) / 1024);
        return sign_bit(dtype_) / 2 + (random & element_mask(dtype_) >> 12);
      case DataKind::Lognormal:
        return nearest_bits(dtype_, std::exp(4 * normal(random)));
      case DataKind::Masked:
        return mix(random, 1) % 100 == 0 ? usual(random) : lowest_bits(dtype_);
      case DataKind::Special:
        return mix(random, 1) % 4 <= shared_ % 4 ? special(random) : usual(random);
      case DataKind::Bits:
        return random;
      case DataKind::Prefix: {
        const std::uint64_t varying = element_mask(dtype_) >> mix(shared_, 0) % (8 * size_of(dtype_));
        return (shared_ & ~varying) | (random & varying);
      }
      case DataKind::Runs: {
        const std::uint64_t length = std::uint64_t{2} << shared_ % 9;
        const std::uint64_t run = mix(stream_, position / length);
        const auto step = static_cast<double>(position % length) * (run % 2 == 0 ? 1 : -1);
        return nearest_bits(dtype_, static_cast<double>(run >> 58) + step);
      }
      case DataKind::Constant:
        return special(shared_);
      case DataKind::Range:
        return nearest_bits(dtype_, static_cast<double>(random % static_cast<std::uint64_t>(recipe_.bound)));
      case DataKind::Sparse:
        return uniform(random) < recipe_.density ? nearest_bits(dtype_, 1) : 0;
      default:
        return usual(random);
    }
  }

  [[nodiscard]] std::uint64_t usual(std::uint64_t random) const {
    return is_real_float(dtype_) ? nearest_bits(dtype_, normal(random)) : random;
  }

  /// A value where orders go wrong, or one of its two neighbours: next to the zeros lie the subnormals, and
  /// next to the infinities the largest numbers and NaNs with payloads.
  [[nodiscard]] std::uint64_t special(std::uint64_t random) const {
    const std::array<std::uint64_t, 8> landmarks{0,
                                                 sign_bit(dtype_),
                                                 lowest_bits(dtype_),
                                                 highest_bits(dtype_),
                                                 highest_bits(dtype_) | sign_bit(dtype_),
                                                 nearest_bits(dtype_, INFINITY),
                                                 nearest_bits(dtype_, 1),
                                                 nearest_bits(dtype_, -1)};
    const std::array<std::uint64_t, 8> steps{0, 0, 0, 0, 0, 0, 1, ~std::uint64_t{0}};
    return landmarks[random >> 61] + steps[random >> 58 & 7];
  }

  DType dtype_;
  Recipe recipe_;
  std::uint64_t stream_;
  std::uint64_t shared_;  ///< Random bits that are the same for the whole tensor.
};

template <class Bits>
void sort_rows_as(const Tensor& tensor) {
  Bits* data = tensor.data<Bits>();
  const std::int64_t size = tensor.size();
  const std::int64_t cols = tensor.cols();
#pragma omp parallel for if (size >= kParallelFrom)
  for (std::int64_t i = 0; i < size; ++i) data[i] = static_cast<Bits>(ordinal_of(tensor.dtype, data[i]));
  if (cols >= kParallelFrom) {
    for (Bits* row = data; row != data + size; row += cols) {
      __gnu_parallel::sort(row, row + cols, __gnu_parallel::multiway_mergesort_sampling_tag());
    }
  } else {
#pragma omp parallel for if (size >= kParallelFrom)
    for (std::int64_t first = 0; first < size; first += cols) std::sort(data + first, data + first + cols);
  }
#pragma omp parallel for if (size >= kParallelFrom)
  for (std::int64_t i = 0; i < size; ++i) data[i] = static_cast<Bits>(bits_at_ordinal(tensor.dtype, data[i]));
}

/// The value of the dtype that is nearest to `end` without lying beyond it, as seen from `other_end`.
double inward(DType dtype, double end, double other_end) {
  end = std::clamp(end, -largest_value(dtype), largest_value(dtype));
  const std::uint64_t bits = nearest_bits(dtype, end);
  const double rounded = to_double(dtype, bits);
  if (end < other_end ? rounded >= end : rounded <= end) return rounded;
  return to_double(
      dtype, bits_at_ordinal(dtype, ordinal_of(dtype, bits) + (end < other_end ? 1 : ~std::uint64_t{0})));
}

void draw_placed(const Tensor& tensor, const Recipe& recipe, const Placement& place) {
  const Elements elements(DType::Float64, recipe);
  const double min = inward(tensor.dtype, place.min, place.max);
  const double max = std::max(inward(tensor.dtype, place.max, place.min), min);
  const std::uint64_t scales = mix(recipe.seed, 2);
  const std::int64_t size = tensor.size();
#pragma omp parallel for if (size >= kParallelFrom)
  for (std::int64_t i = 0; i < size; ++i) {
    const auto position = static_cast<std::uint64_t>(i);
    const double scale = place.spread == 0 ? 1 : std::exp2(place.spread * normal(mix(scales, position)));
    const double value = place.shift + place.scale * scale * to_double(DType::Float64, elements.at(position));
    tensor.set_bits(i, nearest_bits(tensor.dtype, std::clamp(value, min, max)));
  }
}

Tensor draw(const TensorType& type, const Recipe& recipe) {
  Tensor tensor(type);
  const Tensor real = tensor.as_real();
  if (recipe.placement) {
    draw_placed(real, recipe, *recipe.placement);
    return tensor;
  }
  const Elements elements(real.dtype, recipe);
  const std::int64_t size = real.size();
#pragma omp parallel for if (size >= kParallelFrom)
  for (std::int64_t i = 0; i < size; ++i) real.set_bits(i, elements.at(static_cast<std::uint64_t>(i)));
  return tensor;
}

bool needs_sorting(const Recipe& recipe) {
  return recipe.sorted || recipe.kind == DataKind::Ascending || recipe.kind == DataKind::Descending;
}

/// Writes to `drawn`.
Tensor put_in_order(const Tensor& drawn, const Recipe& recipe) {
  if (needs_sorting(recipe)) sort_rows(drawn.as_real());
  return recipe.kind == DataKind::Descending && !recipe.sorted ? reversed(drawn) : drawn;
}

}  // namespace

DataKind parse_data_kind(std::string_view name) {
  if (const auto kind = from_name<DataKind>(name)) return *kind;
  throw BadInput("unknown kind of data \"{}\"; the kinds are {}", printable(name),
                 fmt::join(Names<DataKind>::kAll, ", "));
}

Tensor cook(const TensorType& type, const Recipe& recipe) {
  return put_in_order(draw(type, recipe), recipe);
}

Tensor Pantry::cook(const TensorType& type, const Recipe& recipe) {
  constexpr std::int64_t kLeastKept = 1 << 14;
  const double room = memory_bytes() / 16;
  check_fits_memory(type);
  if (type.size() < kLeastKept || static_cast<double>(type.bytes()) > room)
    return harness::cook(type, recipe);

  const auto is_wanted = [&](const Stock& stock) {
    return stock.recipe == recipe && stock.elements.dtype == type.dtype;
  };
  auto stock = std::ranges::find_if(stocks_, is_wanted);
  if (stock == stocks_.end() || stock->elements.size() < type.size()) {
    std::erase_if(stocks_, is_wanted);
    std::size_t bytes = type.bytes();
    for (const Stock& other : stocks_) bytes += other.elements.bytes();
    if (static_cast<double>(bytes) > room) stocks_.clear();
    stock = stocks_.insert(stocks_.end(), {recipe, draw(type, recipe)});
  }
  const Tensor drawn = stock->elements.view(type.shape);
  return needs_sorting(recipe) ? put_in_order(drawn.clone(), recipe) : drawn;
}

void sort_rows(const Tensor& tensor) {
  if (tensor.size() == 0) return;
  switch (size_of(tensor.dtype)) {
    case 1:
      return sort_rows_as<std::uint8_t>(tensor);
    case 2:
      return sort_rows_as<std::uint16_t>(tensor);
    case 4:
      return sort_rows_as<std::uint32_t>(tensor);
    default:
      return sort_rows_as<std::uint64_t>(tensor);
  }
}

}  // namespace lockstep::harness
