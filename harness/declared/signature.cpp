#include "harness/declared/signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

constexpr std::int64_t kMaxSize = std::int64_t{1} << 48;

/// The least value of `name` that gives the axis this size. Axes grow with their names.
std::int64_t solved(const Expression& axis, const std::string& name, std::int64_t size, Attributes attrs) {
  std::int64_t low = 0;
  for (std::int64_t high = kMaxSize; low < high;) {
    attrs[name] = low + (high - low) / 2;
    if (axis.value(attrs) >= static_cast<double>(size)) {
      high = attrs.integer(name);
    } else {
      low = attrs.integer(name) + 1;
    }
  }
  return low;
}

/// Returns whether it found the one name of the axis that was not known.
bool derive_from(const Expression& axis, std::int64_t size, bool plain_only, Attributes& attrs) {
  std::set<std::string> unknown;
  for (const std::string& name : axis.names()) {
    if (!attrs.contains(name)) unknown.insert(name);
  }
  if (unknown.size() != 1 || (plain_only && !axis.is_name())) return false;
  const std::int64_t value = axis.is_name() ? size : solved(axis, *unknown.begin(), size, attrs);
  attrs[*unknown.begin()] = value;
  return true;
}

}  // namespace

TensorType TensorPattern::type(const Attributes& attrs) const {
  TensorType made{dtype_variable.empty() ? dtype : attrs.get<DType>(dtype_variable), {}};
  if (has_any_shape) made.shape = {0};
  for (const Expression& axis : axes) {
    const double size = axis.value(attrs);
    const bool is_size = size >= 0 && size <= kMaxSize && size == std::floor(size);
    made.shape.push_back(is_size ? static_cast<std::int64_t>(size) : -1);
  }
  return made;
}

std::optional<std::pair<double, double>> TensorPattern::bounds(const Attributes& attrs) const {
  return indexed_axis ? std::pair(0.0, indexed_axis->value(attrs) - 1) : range;
}

std::vector<std::string> Signature::objections(const Attributes& attrs) const {
  std::vector<std::string> all;
  for (const std::string& axis : axes) {
    if (attrs.integer(axis) < 0)
      return {fmt::format("the inputs do not say what {} is, so it must be given as an attribute", axis)};
  }
  if (const auto outside = limits.attribute_outside(attrs))
    all.push_back(fmt::format("{} lies outside the operation's limits", *outside));
  for (const Expression& condition : conditions) {
    if (!(std::fabs(condition.value(attrs)) > 0))
      all.push_back(fmt::format("{} does not hold", condition.text()));
  }
  for (const auto* patterns : {&inputs, &outputs}) {
    for (const TensorPattern& pattern : *patterns) {
      const Shape shape = pattern.type(attrs).shape;
      if (const auto bad = std::ranges::find(shape, -1); bad != shape.end()) {
        all.push_back(fmt::format("{} is no size", pattern.axes[bad - shape.begin()].text()));
      } else if (pattern.indexed_axis && std::ranges::count(shape, 0) == 0 &&
                 !(pattern.indexed_axis->value(attrs) >= 1)) {
        all.push_back(fmt::format("{} has nothing to index", pattern.name));
      }
    }
  }
  return all;
}

void Signature::derive(Attributes& attrs, const std::vector<TensorType>& input_types) const {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].dtype_variable.empty()) attrs.try_emplace(inputs[i].dtype_variable, input_types[i].dtype);
  }
  const auto pass = [&](bool plain_only) {
    bool found = false;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Shape& shape = input_types[i].shape;
      for (std::size_t axis = 0; axis < inputs[i].axes.size(); ++axis)
        found |= derive_from(inputs[i].axes[axis], axis < shape.size() ? shape[axis] : 0, plain_only, attrs);
    }
    return found;
  };
  for (pass(true); pass(false);) {
  }
  for (const std::string& axis : axes) attrs.try_emplace(axis, std::int64_t{-1});
  for (const std::string& variable : dtype_variables) {
    const auto allowed = limits.choices.find(variable);
    attrs.try_emplace(variable, allowed != limits.choices.end() ? allowed->second.front() : DType::Float32);
  }
}

Recipe uniform_recipe(DType dtype, std::pair<double, double> bounds, std::uint64_t seed) {
  constexpr double kSteps = 1 << 24;
  const double largest = std::min(largest_value(dtype), 0x1p53);
  const double least =
      is_real_float(dtype) || is_signed_integer(dtype) ? -largest - (is_real_float(dtype) ? 0 : 1) : 0;
  double low = std::clamp(bounds.first, least, largest);
  const double high = std::clamp(bounds.second, low, largest);
  if (!is_real_float(dtype)) low = std::min(std::ceil(low), high);
  const double steps = is_real_float(dtype) ? kSteps : std::floor(high - low);
  return {
      .kind = DataKind::Range,
      .seed = seed,
      .bound = static_cast<std::int64_t>(steps) + 1,
      .placement = Placement{
          .scale = is_real_float(dtype) ? (high - low) / kSteps : 1, .shift = low, .min = low, .max = high}};
}

}  // namespace lockstep::harness
