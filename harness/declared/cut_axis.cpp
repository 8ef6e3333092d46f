#include "harness/declared/cut_axis.h"

#include <algorithm>

#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

/// Indices past the cut move down with what they point at.
void move_indices(TensorSource& source, double begin, double removed, double highest) {
  if (auto* cooked = std::get_if<CookedTensor>(&source);
      cooked != nullptr && cooked->type.size() > kMaxSpelledOut) {
    cooked->recipe = uniform_recipe(cooked->type.dtype, {0, highest}, cooked->recipe.seed);
    return;
  }
  const Tensor indices = load(source).clone();
  for (std::int64_t i = 0; i < indices.size(); ++i) {
    const double index = to_double(indices.dtype, indices.bits(i));
    const double moved = index < begin ? index : std::max(index - removed, begin);
    indices.set_bits(i, nearest_bits(indices.dtype, std::min(moved, highest)));
  }
  source = indices;
}

}  // namespace

std::optional<Case> with_axis_cut(const Signature& signature, Case test_case, const std::string& axis,
                                  std::int64_t begin, std::int64_t end) {
  const Attributes before = test_case.attrs;
  Attributes& attrs = test_case.attrs;
  const std::int64_t size = before.integer(axis) - (end - begin);
  attrs[axis] = size;
  // A condition such as "k <= cols" takes another axis along.
  for (const std::string& other : signature.axes) {
    const std::size_t unmet = signature.objections(attrs).size();
    if (unmet == 0 || attrs.integer(other) <= size) continue;
    attrs[other] = size;
    if (signature.objections(attrs).size() >= unmet) attrs[other] = before.at(other);
  }
  if (!signature.objections(attrs).empty()) return std::nullopt;

  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const TensorPattern& pattern = signature.inputs[i];
    const Shape old_shape = pattern.type(before).shape;
    const Shape shape = pattern.type(attrs).shape;
    for (std::size_t at = 0; at < shape.size(); ++at) {
      if (shape[at] > old_shape[at]) return std::nullopt;
      if (shape[at] == old_shape[at]) continue;
      const std::int64_t from = pattern.axes[at].text() == axis ? begin : shape[at];
      cut_range(test_case.inputs[i], at, from, from + old_shape[at] - shape[at]);
    }
    if (!pattern.indexed_axis || pattern.bounds(attrs) == pattern.bounds(before)) continue;
    const double removed = pattern.indexed_axis->text() == axis ? static_cast<double>(end - begin) : 0;
    move_indices(test_case.inputs[i], static_cast<double>(begin), removed, pattern.bounds(attrs)->second);
  }
  return test_case;
}

}  // namespace lockstep::harness
