#include "properties/fuzz/shrink.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "harness/declared/cut_axis.h"
#include "harness/model/registry.h"
#include "harness/support/stopwatch.h"
#include "harness/tensor/scalar.h"

namespace lockstep::properties {
namespace {

using namespace harness;

struct Axis {
  std::size_t input;
  std::size_t axis;
};

class Shrinker {
 public:
  Shrinker(Case failing, std::function<bool(const Case&)> still_fails, double seconds)
      : best_(std::move(failing)), still_fails_(std::move(still_fails)), seconds_(seconds) {}

  Case run() {
    do {
      improved_ = false;
      simplify_setup();
      if (const Signature* signature = find_operation(best_.op).signature()) {
        shrink_by_name(*signature);
        continue;
      }
      drop_inputs();
      shrink_attributes();
      shrink_axes();
      if (!improved_) merge_leading_axes();
      if (!improved_) simplify_values();
    } while (improved_ && has_time());
    return best_;
  }

 private:
  [[nodiscard]] bool has_time() const { return clock_.seconds() < seconds_; }

  template <class Edit>
  bool attempt(Edit edit) {
    if (!has_time()) return false;
    Case candidate = best_;
    edit(candidate);
    if (!still_fails_(candidate)) return false;
    best_ = std::move(candidate);
    return improved_ = true;
  }

  /// Calls `try_cut(begin, end)` on ever smaller ranges of [0, extent()), from the back.
  template <class Extent, class TryCut>
  void for_ranges(Extent extent, TryCut try_cut, std::int64_t max_tries_per_length = 16) {
    for (std::int64_t length = extent(); length > 0 && has_time();
         length = length == 1 ? 0 : (length + 1) / 2) {
      std::int64_t end = extent();
      for (std::int64_t misses = 0; end > 0 && misses < max_tries_per_length;
           end = std::min(end - length, extent())) {
        if (!try_cut(std::max<std::int64_t>(end - length, 0), end)) ++misses;
      }
    }
  }

  void simplify_setup() {
    const auto reset = [&](auto member) {
      if (best_.setup.*member != Setup{}.*member)
        attempt([&](Case& c) { c.setup.*member = Setup{}.*member; });
    };
    reset(&Setup::calls);
    reset(&Setup::input_layouts);
    reset(&Setup::output_layouts);
    reset(&Setup::row_padding);
    reset(&Setup::input_misalignment);
    reset(&Setup::output_misalignment);
    reset(&Setup::workspace_misalignment);
    reset(&Setup::schedule);
    reset(&Setup::streams);
    for (const auto& threshold : Setup(best_.setup).policy) {
      attempt([&](Case& c) { c.setup.policy.erase(threshold.first); });
    }
    if (best_.setup.row_padding > 1) attempt([](Case& c) { c.setup.row_padding = 1; });
    for (const auto member : {&Setup::input_layouts, &Setup::output_layouts}) {
      for (std::size_t i = 0; i < (best_.setup.*member).size(); ++i) {
        if ((best_.setup.*member)[i] != Layout::Dense)
          attempt([&](Case& c) { (c.setup.*member)[i] = Layout::Dense; });
      }
    }
    for (std::int64_t step = best_.setup.calls / 2; step > 0;) {
      if (best_.setup.calls - step <= Setup{}.calls || !attempt([&](Case& c) { c.setup.calls -= step; }))
        step /= 2;
    }
  }

  void shrink_by_name(const Signature& signature) {
    // Any cut or new value could break what `prepare` made of its inputs.
    if (signature.prepares && !best_.raw) return;
    std::vector<TensorType> types;
    for (const TensorSource& input : best_.inputs) types.push_back(type_of(input));
    for (const AttributeSpec& spec : signature.attributes) {
      if (spec.default_value) best_.attrs.try_emplace(spec.name, *spec.default_value);
    }
    signature.derive(best_.attrs, types);

    for (const AttributeSpec& spec : signature.attributes) {
      if (spec.default_value && best_.attrs.at(spec.name) != *spec.default_value) {
        attempt([&](Case& c) { c.attrs[spec.name] = *spec.default_value; });
      } else if (spec.is_size || (spec.kind == AttributeKind::Integer && !spec.default_value)) {
        shrink_named_axis(signature, spec.name);
      }
    }
    if (!improved_) simplify_values();
    if (!improved_) round_values();
  }

  void shrink_named_axis(const Signature& signature, const std::string& axis) {
    const auto extent = [&] { return best_.attrs.integer(axis); };
    const auto try_cut = [&](std::int64_t begin, std::int64_t end) {
      const std::optional<Case> smaller = with_axis_cut(signature, best_, axis, begin, end);
      return smaller && attempt([&](Case& c) { c = *smaller; });
    };
    // Halving may never land on a size that is listed, or that a condition allows.
    for (std::int64_t size = 1; size < extent(); size *= 2) try_cut(size, extent());
    for_ranges(extent, try_cut, best_.input_elements() > kMaxSpelledOut ? 1 : 4);
    if (const auto limit = signature.limits.limits.find(axis); limit != signature.limits.limits.end()) {
      if (const std::int64_t size = limit->second.nearest(extent() - 1); size < extent())
        try_cut(size, extent());
    }
  }

  /// Whole numbers, or else short ones, are easier to follow by hand.
  void round_values() {
    for (std::size_t input = 0; input < best_.inputs.size(); ++input) {
      const TensorType type = type_of(best_.inputs[input]);
      if (!is_real_float(type.dtype) || type.size() > kMaxSpelledOut) continue;
      for (const double step : {1.0, 0.125}) {
        const Tensor tensor = load(best_.inputs[input]).clone();
        bool changed = false;
        for (std::int64_t i = 0; i < tensor.size(); ++i) {
          const double value = to_double(type.dtype, tensor.bits(i));
          const double rounded = std::round(value / step) * step;
          if (!std::isfinite(rounded) || rounded == value) continue;
          tensor.set_bits(i, nearest_bits(type.dtype, rounded));
          changed = true;
        }
        if (changed) attempt([&](Case& c) { c.inputs[input] = tensor; });
      }
    }
  }

  /// Inputs may come in two matching halves, as those of a stitch do.
  void drop_inputs() {
    for (const std::int64_t halves : {1, 2}) {
      const auto extent = [&] { return std::ssize(best_.inputs) / halves; };
      for_ranges(extent, [&](std::int64_t begin, std::int64_t end) {
        return end - begin < extent() && attempt([&](Case& c) {
                 for (std::int64_t half = halves; half-- > 0;) {
                   const auto first = c.inputs.begin() + half * extent();
                   c.inputs.erase(first + begin, first + end);
                 }
               });
      });
    }
  }

  void shrink_attributes() {
    for (const auto& attribute : Attributes(best_.attrs)) {
      const std::string& name = attribute.first;
      if (std::holds_alternative<std::int64_t>(attribute.second)) shrink_integer(name);
      if (std::holds_alternative<FloatList>(attribute.second)) shrink_list<FloatList>(name);
      if (std::holds_alternative<IntegerList>(attribute.second)) shrink_list<IntegerList>(name);
    }
    for (const AttributeSpec& spec : find_operation(best_.op).attributes()) {
      const bool optional = spec.default_value || spec.derived;
      if (optional && best_.attrs.contains(spec.name)) attempt([&](Case& c) { c.attrs.erase(spec.name); });
    }
  }

  void shrink_integer(const std::string& name) {
    for (std::int64_t step = best_.attrs.integer(name); step != 0;) {
      const std::int64_t value = best_.attrs.integer(name);
      const bool fits = value != 0 && (value < 0 ? step >= value : step <= value);
      if (!fits || !attempt([&](Case& c) { c.attrs[name] = value - step; })) step /= 2;
    }
  }

  template <class List>
  void shrink_list(const std::string& name) {
    for_ranges([&] { return std::ssize(best_.attrs.get<List>(name)); },
               [&](std::int64_t begin, std::int64_t end) {
                 return attempt([&](Case& c) {
                   List& list = std::get<List>(c.attrs[name]);
                   list.erase(list.begin() + begin, list.begin() + end);
                 });
               });
  }

  /// Axes of different inputs often have to agree, so each is also cut together with its likely partners.
  [[nodiscard]] std::vector<std::vector<Axis>> groups_around(const Axis& own) const {
    std::vector<Axis> everywhere;
    std::vector<Axis> other_half{own};
    const std::size_t count = best_.inputs.size();
    for (std::size_t input = 0; input < count; ++input) {
      const Shape& shape = type_of(best_.inputs[input]).shape;
      if (own.axis >= shape.size() || shape[own.axis] != extent_of(own)) continue;
      everywhere.push_back({input, own.axis});
      if (count > 2 && input == own.input + count / 2) other_half.push_back({input, own.axis});
    }
    std::vector<std::vector<Axis>> groups;
    if (everywhere.size() > 1 && everywhere[0].input == own.input) groups.push_back(everywhere);
    if (other_half.size() > 1) groups.push_back(other_half);
    groups.push_back({own});
    return groups;
  }

  [[nodiscard]] std::int64_t extent_of(const Axis& at) const {
    return type_of(best_.inputs[at.input]).shape[at.axis];
  }

  void shrink_axes() {
    for (std::size_t input = 0; input < best_.inputs.size() && has_time(); ++input) {
      for (std::size_t axis = 0; axis < type_of(best_.inputs[input]).shape.size(); ++axis) {
        for (const std::vector<Axis>& group : groups_around({input, axis})) cut_ranges(group);
      }
    }
  }

  void cut_ranges(const std::vector<Axis>& group) {
    const auto extent = [&] {
      return extent_of(*std::ranges::min_element(group, {}, [&](const Axis& at) { return extent_of(at); }));
    };
    const bool large = best_.input_elements() > kMaxSpelledOut;
    const auto try_cut = [&](std::int64_t begin, std::int64_t end) {
      return attempt([&](Case& c) {
        for (const Axis& at : group) cut_range(c.inputs[at.input], at.axis, begin, end);
        if (group[0].input == 0) find_operation(c.op).repair(c, group[0].axis, begin, end);
      });
    };
    for_ranges(extent, try_cut, large ? 1 : 16);
  }

  /// Along one long axis single elements can be cut, where two short ones allow only whole rows.
  void merge_leading_axes() {
    const Shape first = type_of(best_.inputs[0]).shape;
    if (first.size() < 2 || best_.input_elements() > kMaxSpelledOut) return;
    attempt([&](Case& c) {
      for (TensorSource& input : c.inputs) {
        Tensor tensor = load(input);
        if (tensor.shape.size() < 2 || tensor.shape[0] != first[0] || tensor.shape[1] != first[1]) continue;
        tensor.shape[1] *= tensor.shape[0];
        tensor.shape.erase(tensor.shape.begin());
        input = tensor;
      }
    });
  }

  /// Replaces ranges of elements by 0, and failing that by 1.
  void simplify_values() {
    for (std::size_t input = 0; input < best_.inputs.size() && has_time(); ++input) {
      const TensorType type = type_of(best_.inputs[input]);
      if (type.size() > kMaxSpelledOut) continue;
      for (const double simple : {0.0, 1.0}) {
        for_ranges([&] { return type.size() * (is_complex(type.dtype) ? 2 : 1); },
                   [&](std::int64_t begin, std::int64_t end) { return try_value(input, begin, end, simple); },
                   32);
      }
    }
  }

  bool try_value(std::size_t input, std::int64_t begin, std::int64_t end, double simple) {
    const Tensor tensor = load(best_.inputs[input]).clone();
    const Tensor real = tensor.as_real();
    const std::uint64_t bits = nearest_bits(real.dtype, simple);
    bool changed = false;
    for (std::int64_t i = begin; i < end; ++i) {
      if (real.bits(i) == 0 || real.bits(i) == bits) continue;
      real.set_bits(i, bits);
      changed = true;
    }
    return !changed || attempt([&](Case& c) { c.inputs[input] = tensor; });
  }

  Case best_;
  std::function<bool(const Case&)> still_fails_;
  double seconds_;
  Stopwatch clock_;
  bool improved_ = false;
};

}  // namespace

Case shrink(Case failing, const std::function<bool(const Case&)>& still_fails, double seconds) {
  return Shrinker(std::move(failing), still_fails, seconds).run();
}

}  // namespace lockstep::properties
