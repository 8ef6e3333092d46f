#include "harness/declared/workload_words.h"

#include <algorithm>
#include <charconv>

#include "harness/support/errors.h"
#include "harness/support/text.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

template <class Number>
Number number_from(const std::string& name, const std::string& text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || *end != '\0')
    throw BadInput("{} must be a {}number, not \"{}\"", name, std::is_integral_v<Number> ? "whole " : "",
                   printable(text));
  return value;
}

/// Words have no letter case.
std::optional<AttributeValue> word_for(const AttributeSpec& spec, Params& params) {
  const std::string key = lower_case(spec.name);
  const std::string* text = params.take(key);
  if (text == nullptr) return std::nullopt;
  if (spec.is_size) return params.count(key);
  if (spec.kind == AttributeKind::Integer) return number_from<std::int64_t>(key, *text);
  if (spec.kind == AttributeKind::Float) return number_from<double>(key, *text);
  if (spec.kind == AttributeKind::Flag) return params.flag(key, false);
  if (spec.kind == AttributeKind::DType) return parse_dtype(*text);
  const auto choice =
      std::ranges::find(spec.choices, *text, [](const std::string& each) { return lower_case(each); });
  if (choice == spec.choices.end()) throw BadInput("{} cannot be \"{}\"", key, printable(*text));
  return *choice;
}

AttributeValue unsaid(const Signature& signature, const AttributeSpec& spec) {
  const Declaration& limits = signature.limits;
  if (spec.default_value && !limits.attribute_outside({{spec.name, *spec.default_value}}))
    return *spec.default_value;
  if (limits.choices.contains(spec.name)) return limits.choices.at(spec.name).front();
  if (spec.kind == AttributeKind::DType) return DType::Float32;
  if (limits.limits.contains(spec.name) && limits.limits.at(spec.name).values.size() == 1)
    return limits.limits.at(spec.name).values.front();
  throw BadInput("params lacks {}=", lower_case(spec.name));
}

}  // namespace

ProblemMaker raw_workload(const Signature& signature, DType dtype, Params& params) {
  Attributes attrs;
  if (!signature.dtype_variables.empty()) attrs[signature.dtype_variables.front()] = dtype;
  for (const AttributeSpec& spec : signature.attributes) {
    if (attrs.contains(spec.name)) continue;
    const auto word = word_for(spec, params);
    attrs[spec.name] = word ? *word : unsaid(signature, spec);
  }
  if (const auto objections = signature.objections(attrs); !objections.empty())
    throw BadInput("{}", objections.front());

  std::vector<CookedTensor> sources;
  for (const TensorPattern& input : signature.inputs) {
    const TensorType type = input.type(attrs);
    Recipe recipe = params.recipe(sources.size());
    const auto bounds = input.bounds(attrs);
    if (bounds || !is_real_float(type.dtype))
      recipe = uniform_recipe(type.dtype, bounds.value_or(kUsualIntegers), recipe.seed);
    sources.push_back({type, recipe});
  }
  return [attrs, sources](Contents contents) {
    Problem problem{attrs, {}};
    for (const CookedTensor& source : sources) problem.inputs.push_back(make_input(source, contents));
    return problem;
  };
}

}  // namespace lockstep::harness
