#include "properties/draw.h"

#include <rapidcheck.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "harness/support/hash.h"

namespace lockstep::properties {
namespace {

constexpr std::int64_t kMaxShown = 64;

thread_local const Declaration* current_declaration = nullptr;
thread_local std::optional<Steering> current_steering;

DType draw_declared_dtype() {
  return declared().dtypes[draw_between(0, std::ssize(declared().dtypes) - 1)];
}

int magnitude(std::int64_t size) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size)));
}

std::int64_t draw_size_from(int least_magnitude, std::int64_t limit,
                            std::initializer_list<std::int64_t> thresholds) {
  const std::int64_t power = std::int64_t{1} << draw_between(least_magnitude, magnitude(limit));
  std::vector<std::int64_t> edges{std::min(power, limit)};
  for (const std::int64_t threshold : thresholds) {
    if (threshold <= limit && magnitude(threshold) >= least_magnitude) edges.push_back(threshold);
  }
  const std::int64_t edge = edges[draw_chance(50) ? 0 : draw_between(0, std::ssize(edges) - 1)];
  const std::int64_t size = draw_chance(45) ? edge + draw_between(-1, 1) : draw_between(power / 2 + 1, power);
  return std::clamp<std::int64_t>(size, 0, limit);
}

}  // namespace

DeclaredScope::DeclaredScope(const Declaration& declaration, std::optional<Steering> steering) {
  current_steering = steering;
  current_declaration = &declaration;
}
DeclaredScope::~DeclaredScope() {
  current_steering.reset();
  current_declaration = nullptr;
}

const Declaration& declared() {
  return *current_declaration;
}

std::int64_t fit(const std::string& name, std::int64_t value) {
  const auto found = declared().limits.find(name);
  if (found == declared().limits.end()) return value;
  const Limit& limit = found->second;
  // Clamping alone would pile the draws up at the ends.
  if (value < limit.nearest(0) && draw_chance(70)) value += limit.nearest(0);
  if (value > limit.nearest(Limit{}.max) && draw_chance(70))
    value = draw_between(limit.nearest(0), limit.nearest(Limit{}.max));
  return limit.nearest(value);
}

void fit_each(const std::string& name, IntegerList& values) {
  const bool few = is_aimed() && values.size() > 3 && draw_chance(50);
  const std::int64_t surely = few ? draw_between(0, std::ssize(values) - 1) : 0;
  for (std::int64_t i = 0; i < std::ssize(values); ++i)
    values[i] = !few || i == surely || draw_chance(15) ? fit(name, values[i])
                                                       : draw_size(std::min<std::int64_t>(fit(name, 0), 40));
}

bool is_aimed() {
  return current_steering.has_value();
}

std::uint64_t draw_seed() {
  if (current_steering) return mix(current_steering->seed++, 0);
  // At the nominal size, whatever the property's own: RapidCheck's ranges otherwise start out tiny.
  static const rc::Gen<std::uint64_t> bits =
      rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
  return *bits;
}

std::int64_t draw_between(std::int64_t low, std::int64_t high) {
  if (high < low) throw std::logic_error("a generator drew from an empty range");
  return low + static_cast<std::int64_t>(draw_seed() % static_cast<std::uint64_t>(high - low + 1));
}

bool draw_chance(int percent) {
  return draw_between(0, 99) < percent;
}

std::int64_t draw_kind(std::int64_t count) {
  return current_steering ? static_cast<std::int64_t>(current_steering->turn) % count
                          : draw_between(0, count - 1);
}

std::int64_t draw_size(std::int64_t limit, std::initializer_list<std::int64_t> thresholds) {
  return draw_size_from(0, limit, thresholds);
}

std::int64_t draw_main_size(std::int64_t limit, std::initializer_list<std::int64_t> thresholds) {
  return draw_size_from(draw_chance(70) ? std::max(magnitude(limit) - 3, 0) : 0, limit, thresholds);
}

Shape draw_factors(std::int64_t size, int max_rank) {
  Shape shape(static_cast<std::size_t>(draw_between(size == 1 ? 0 : 1, max_rank)), 1);
  if (shape.empty()) return shape;
  const auto any_axis = [&]() -> std::int64_t& { return shape[draw_between(0, std::ssize(shape) - 1)]; };
  for (std::int64_t factor = 2; factor <= 7 && shape.size() > 1; ++factor) {
    for (; size % factor == 0 && (size > 0 || draw_chance(30)); size /= factor) any_axis() *= factor;
  }
  any_axis() *= size;
  return shape;
}

std::int64_t draw_part_count(std::int64_t budget) {
  const std::int64_t most =
      draw_chance(budget > 1000 ? 40 : 0) ? 5000 : std::min<std::int64_t>(budget / 2, 40);
  return std::max<std::int64_t>(
      fit("parts", draw_main_size(std::min(most, budget), {8, 32, 124, 249, 999, 1999, 2047})), 1);
}

Shape draw_slice_shape(std::int64_t budget) {
  const std::int64_t most = draw_chance(85) ? std::min<std::int64_t>(budget, 70) : budget;
  return draw_factors(fit("slice_size", draw_chance(45) ? 1 : draw_size(most)), 2);
}

std::int64_t draw_bad_index(std::int64_t bound, DType dtype) {
  if (dtype == DType::Int32) return draw_one_of<std::int64_t>({-1, bound, INT32_MIN, INT32_MAX});
  // 2^32 is a valid index once it is cut to 32 bits.
  return draw_one_of<std::int64_t>({-1, bound, std::int64_t{1} << 32, INT64_MIN, INT64_MAX});
}

DType draw_ordered_dtype() {
  if (!declared().dtypes.empty()) return draw_declared_dtype();
  return draw_chance(25) ? DType::Float32
                         : static_cast<DType>(draw_between(0, static_cast<int>(DType::Float64)));
}

DType draw_any_dtype() {
  return declared().dtypes.empty() ? static_cast<DType>(draw_between(0, kDTypeCount - 1))
                                   : draw_declared_dtype();
}
DType draw_other_dtype(DType dtype) {
  return static_cast<DType>((static_cast<int>(dtype) + draw_between(1, kDTypeCount - 1)) % kDTypeCount);
}

DType draw_index_dtype() {
  return draw_chance(60) ? DType::Int32 : DType::Int64;
}

Recipe draw_recipe() {
  const auto kind = !is_aimed() && draw_chance(20)
                        ? DataKind::Special
                        : static_cast<DataKind>(draw_kind(static_cast<int>(DataKind::Constant) + 1));
  return {.kind = kind, .seed = draw_seed() >> 32, .sorted = !is_aimed() && draw_chance(5)};
}

TensorSource tensor_from(const TensorType& type, Recipe recipe) {
  if (!recipe.placement) {
    recipe.nan = declared().nan;
    recipe.infinity = declared().infinity;
  }
  if (type.size() <= kMaxShown) return cook(type, recipe);
  return CookedTensor{type, recipe};
}

TensorSource draw_tensor(const TensorType& type) {
  return tensor_from(type, draw_recipe());
}

TensorSource draw_payload(const TensorType& type) {
  return tensor_from(
      type, {.kind = draw_chance(85) ? DataKind::Bits : DataKind::Special, .seed = draw_seed() >> 32});
}

void draw_threshold(Case& test_case, const std::string& name, std::initializer_list<std::int64_t> values) {
  if (draw_chance(25)) test_case.setup.policy[name] = draw_one_of(values);
}

}  // namespace lockstep::properties
