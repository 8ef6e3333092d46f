#include <algorithm>
#include <cmath>

#include "harness/support/errors.h"
#include "properties/declared/draw_case.h"
#include "properties/limits.h"

namespace lockstep::properties {
namespace {

constexpr int kAttempts = 40;
/// A reference does about as many steps as the product of the axes. This many are allowed for each element of
/// the budget, which gives a product of matrices room in all three.
constexpr double kStepsPerElement = 64;
constexpr std::int64_t kLongestAxis = std::int64_t{1} << 31;

template <class Value>
const Value* find_in(const std::map<std::string, Value>& map, const std::string& name) {
  const auto found = map.find(name);
  return found != map.end() ? &found->second : nullptr;
}

template <class Value>
Value draw_from(const std::vector<Value>& values) {
  return values[draw_between(0, std::ssize(values) - 1)];
}

/// Often beside a power of two, or at an end.
std::int64_t draw_within(const Limit& limit, std::int64_t least, std::int64_t most, bool is_main) {
  if (!limit.values.empty()) {
    IntegerList values = limit.values;
    std::erase_if(values, [&](std::int64_t value) { return value < least || value > most; });
    return values.empty() ? least : draw_from(values);
  }
  if (least < 0)
    return limit.nearest(draw_chance(30) ? draw_one_of({least, most}) : draw_between(least, most));
  const std::int64_t value = is_main ? draw_main_size(most) : draw_size(most);
  return limit.nearest(value >= least ? value : least + draw_size(most - least));
}

struct Cost {
  double elements = 0;  ///< Of the largest tensor.
  double steps = 1;
};

class AttributeDraw {
 public:
  AttributeDraw(const Signature& signature, std::int64_t budget, std::int64_t max_elements)
      : signature_(&signature),
        budget_(static_cast<double>(budget)),
        max_elements_(static_cast<double>(max_elements)) {
    for (const AttributeSpec& spec : signature.attributes) {
      const Limit* own = find_in(signature.limits.limits, spec.name);
      const Limit* narrowed = find_in(declared().limits, spec.name);
      const bool is_pinned = declared().choices.contains(spec.name);
      if (spec.is_size || (!is_pinned && (own != nullptr || narrowed != nullptr)))
        limits_[spec.name] = within_both(own, narrowed);
    }
  }

  Attributes run() {
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      draw_all();
      // Later attempts may go past the budget, since a condition may ask for large sizes.
      if (repair(attempt >= kAttempts / 4)) return attrs_;
    }
    throw BadInput("{}: no sizes were found that it takes: {}", signature_->name,
                   signature_->objections(attrs_).front());
  }

 private:
  [[nodiscard]] std::int64_t smallest(const std::string& axis) const {
    const Limit& limit = limits_.at(axis);
    const auto positive = std::ranges::upper_bound(limit.values, 0);
    if (positive != limit.values.end()) return *positive;
    return limit.least() > 0 ? limit.least() : limit.nearest(limit.multiple_of);
  }

  [[nodiscard]] AttributeValue draw_choice(const AttributeSpec& spec) const {
    const auto* own = find_in(signature_->limits.choices, spec.name);
    const auto* narrowed = find_in(declared().choices, spec.name);
    const auto* interval = find_in(declared().intervals, spec.name);
    if (interval == nullptr) interval = find_in(signature_->limits.intervals, spec.name);
    std::vector<AttributeValue> choices = own != nullptr        ? *own
                                          : narrowed != nullptr ? *narrowed
                                                                : std::vector<AttributeValue>{};
    const bool takes_dtypes = !declared().dtypes.empty() && spec.kind == AttributeKind::DType &&
                              spec.name == signature_->dtype_variables.front();
    if (choices.empty() && takes_dtypes) choices.assign(declared().dtypes.begin(), declared().dtypes.end());
    if (choices.empty() && interval != nullptr) {
      const double share =
          draw_chance(20) ? draw_one_of({0.0, 1.0}) : static_cast<double>(draw_between(0, 1024)) / 1024;
      return std::lerp(interval->first, interval->second, share);
    }
    if (choices.empty()) return spec.default_value.value_or(DType::Float32);

    std::vector<AttributeValue> allowed = choices;
    std::erase_if(allowed, [&](const AttributeValue& value) {
      return declared().attribute_outside({{spec.name, value}}) ||
             (takes_dtypes && std::ranges::count(declared().dtypes, std::get<DType>(value)) == 0);
    });
    return draw_from(allowed.empty() ? choices : allowed);
  }

  [[nodiscard]] Cost cost() const {
    Cost cost;
    for (const auto* patterns : {&signature_->inputs, &signature_->outputs}) {
      for (const TensorPattern& pattern : *patterns) {
        double elements = 1;
        for (const Expression& axis : pattern.axes) elements *= std::fmax(axis.value(attrs_), 1);
        cost.elements = std::max(cost.elements, elements);
      }
    }
    cost.steps = reference_steps(*signature_, attrs_);
    return cost;
  }

  [[nodiscard]] bool is_affordable() const {
    const Cost now = cost();
    return now.elements <= allowance_.elements && now.steps <= allowance_.steps;
  }

  /// The largest size of the axis that the allowance pays for, with the others as they are.
  std::int64_t largest(const std::string& axis) {
    const AttributeValue before = attrs_.at(axis);
    std::int64_t low = smallest(axis);
    for (std::int64_t high = std::min(limits_.at(axis).nearest(kLongestAxis),
                                      low + static_cast<std::int64_t>(allowance_.steps));
         low < high;) {
      attrs_[axis] = high - (high - low) / 2;
      if (is_affordable()) {
        low = attrs_.integer(axis);
      } else {
        high = attrs_.integer(axis) - 1;
      }
    }
    attrs_[axis] = before;
    return low;
  }

  void draw_all() {
    for (const AttributeSpec& spec : signature_->attributes) {
      const Limit* limit = find_in(limits_, spec.name);
      if (spec.is_size) {
        attrs_[spec.name] = smallest(spec.name);
      } else {
        attrs_[spec.name] = limit != nullptr
                                ? draw_within(*limit, limit->least(), limit->nearest(kLongestAxis), false)
                                : draw_choice(spec);
      }
    }
    std::vector<std::string> axes = signature_->axes;
    for (std::int64_t i = 1; i < std::ssize(axes); ++i) std::swap(axes[i], axes[draw_between(0, i)]);

    // Listed sizes are those that the user runs, so each gets its share whatever the budget.
    const double ceiling = std::max(max_elements_, 4 * cost().elements);
    std::erase_if(axes, [&](const std::string& axis) {
      if (limits_.at(axis).values.empty()) return false;
      attrs_[axis] = draw_from(limits_.at(axis).values);
      if (cost().elements <= ceiling) return true;
      attrs_[axis] = smallest(axis);
      return false;
    });

    // Where fixed axes are large, a budget of elements alone would keep the others at 1.
    const Cost least = cost();
    const double growth = 2 + budget_ / 512;
    allowance_ = {
        std::max(least.elements + budget_, std::min(least.elements * growth, least.elements + 32 * budget_)),
        std::max(kStepsPerElement * budget_, least.steps * growth)};
    const bool is_even = draw_chance(45);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const std::int64_t low = smallest(axes[i]);
      const double room =
          static_cast<double>(largest(axes[i])) / static_cast<double>(std::max<std::int64_t>(low, 1));
      const double share =
          is_even ? std::min(room, 2 * std::pow(room, 1 / static_cast<double>(axes.size() - i))) : room;
      attrs_[axes[i]] = draw_within(limits_.at(axes[i]), low, std::llround(static_cast<double>(low) * share),
                                    is_even || i == 0);
    }
    if (!signature_->axes.empty() && !is_aimed() && draw_chance(8)) {
      const std::string axis = draw_from(signature_->axes);
      attrs_[axis] = limits_.at(axis).least();
    }
  }

  /// Fresh draws first, so that "k <= cols" does not end at k == cols. Then the neighbours, for "a % b == 0".
  IntegerList candidates(const std::string& name) {
    const Limit& limit = limits_.at(name);
    const std::int64_t now = attrs_.integer(name);
    IntegerList values;
    for (int i = 0; i < 6; ++i)
      values.push_back(draw_within(limit, limit.least(),
                                   limit.nearest(std::max<std::int64_t>(now, 8) * (i < 4 ? 1 : 4)), false));
    for (const auto& other : limits_) values.push_back(attrs_.integer(other.first));
    for (std::int64_t step = 1; step <= 256; ++step) values.insert(values.end(), {now - step, now + step});
    for (std::int64_t power = 256; power < kLongestAxis; power *= 2) values.push_back(power);
    std::erase_if(values, [&](std::int64_t value) { return !limit.allows(value); });
    return values;
  }

  /// Changes one number at a time, each time to meet more of the conditions. Returns whether all are met.
  bool repair(bool at_any_cost) {
    std::size_t unmet = signature_->objections(attrs_).size();
    for (std::size_t step = 0; unmet > 0 && step < 4 * limits_.size(); ++step) {
      const std::string& name = std::next(limits_.begin(), draw_between(0, std::ssize(limits_) - 1))->first;
      AttributeValue best = attrs_.at(name);
      for (const std::int64_t value : candidates(name)) {
        attrs_[name] = value;
        if (!at_any_cost && !is_affordable()) continue;
        if (const std::size_t left = signature_->objections(attrs_).size(); left < unmet) {
          unmet = left;
          best = value;
          break;
        }
      }
      attrs_[name] = best;
    }
    return unmet == 0;
  }

  const Signature* signature_;
  double budget_;
  double max_elements_;
  std::map<std::string, Limit> limits_;  ///< Of the axes, and of the integer attributes that vary.
  Attributes attrs_;
  Cost allowance_;
};

}  // namespace

double reference_steps(const Signature& signature, const Attributes& attrs) {
  double steps = 1;
  for (const std::string& axis : signature.axes) {
    const auto has_it_leading = [&](const TensorPattern& input) {
      const auto place = std::ranges::find(input.axes, axis, &Expression::text);
      return input.axes.end() - place == 2 || input.axes.end() - place == 3;
    };
    // An axis that runs down three inputs, as a sequence does in attention, usually meets itself.
    const bool meets_itself = std::ranges::count_if(signature.inputs, has_it_leading) >= 3;
    const double size = std::max(static_cast<double>(attrs.integer(axis)), 1.0);
    steps *= meets_itself ? size * size : size;
  }
  return steps;
}

Attributes draw_attributes(const Signature& signature, std::int64_t budget, std::int64_t max_elements) {
  return AttributeDraw(signature, budget, max_elements).run();
}

}  // namespace lockstep::properties
