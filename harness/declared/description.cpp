// Reads the JSON in which Python and C++ describe an operation.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/declared/signature.h"
#include "harness/model/attribute_json.h"
#include "harness/support/errors.h"
#include "harness/support/json.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

const Json::object_t& object_at(const Members& members, const char* key) {
  static const Json::object_t none;
  const Json* member = members.find(key);
  return member != nullptr ? as_object(*member, key) : none;
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

void read_values(const std::string& name, const Json& json, Signature& signature) {
  const auto input = std::ranges::find(signature.inputs, name, &TensorPattern::name);
  if (input == signature.inputs.end()) throw BadInput("the signature has no such input");
  if (json.is_string()) {
    input->indexed_axis = Expression::parse(as_text(json, name));
    return;
  }
  if (!json.is_array() || json.size() != 2)
    throw BadInput("it takes two numbers, or an axis, not {}", describe(json));
  input->range = {as_double(json[0], "each end"), as_double(json[1], "each end")};
  if (!(input->range->first <= input->range->second)) throw BadInput("the first number is above the second");
}

void read_judge(const Members& members, Signature& signature) {
  Tolerance& tolerance = signature.tolerance;
  if (const Json* tf32 = members.find("tf32")) tolerance.tf32 = as_flag(*tf32, "tf32");
  if (const Json* accumulator = members.find("accumulator"))
    tolerance.accumulator = parse_dtype(as_text(*accumulator, "accumulator"));
  if (!is_float(tolerance.accumulator)) throw BadInput("accumulator must be a float of 16 bits or more");
  const Json* judge = members.find("judge");
  if (judge == nullptr) return;
  if (*judge == "predicate") {
    signature.has_predicate = true;
  } else if (*judge == "exact") {
    tolerance.kind = Tolerance::Kind::Exact;
  } else {
    const Members given(*judge, "a judge other than \"exact\"", {"rtol", "atol"});
    tolerance.kind = Tolerance::Kind::Given;
    if (const Json* rtol = given.find("rtol")) tolerance.rtol = as_double(*rtol, "rtol");
    if (const Json* atol = given.find("atol")) tolerance.atol = as_double(*atol, "atol");
    if (!(tolerance.rtol >= 0) || !(tolerance.atol >= 0))
      throw BadInput("rtol and atol must not be negative");
  }
}

/// Its kind follows from the values that the default and the limit show.
AttributeSpec attribute_of(const std::string& name, const Json& fallback, const Json& limit) {
  std::vector<Json> shown(limit.begin(), limit.end());
  if (!fallback.is_null()) shown.push_back(fallback);
  if (shown.empty()) throw BadInput("the attribute {} needs a default or a limit", name);
  AttributeSpec spec{name};
  if (shown[0].is_boolean()) spec.kind = AttributeKind::Flag;
  for (const Json& value : shown) {
    if (number_text(value) && !value.is_number_integer()) spec.kind = AttributeKind::Float;
    if (!value.is_string()) continue;
    spec.kind = AttributeKind::Choice;
    add_once(spec.choices, value.get<std::string>());
  }
  if (!fallback.is_null()) spec.default_value = attribute_from_json(spec, fallback);
  return spec;
}

/// Sorts every name into axes, dtype variables and attributes.
class Namer {
 public:
  Namer(Signature& signature, const Json::object_t& defaults, const Json::object_t& limits)
      : signature_(&signature), defaults_(&defaults), limits_(&limits) {}

  void run() {
    for (const TensorPattern& input : signature_->inputs) {
      for (const Expression& axis : input.axes) {
        if (axis.is_name()) add_axis(axis.text(), true);
      }
    }
    for (const TensorPattern& input : signature_->inputs) add_names_of(input, true);
    for (const TensorPattern& output : signature_->outputs) add_names_of(output, false);
    for (const auto& [name, fallback] : *defaults_) {
      if (find(name) == nullptr)
        signature_->attributes.push_back(attribute_of(name, fallback, at(*limits_, name)));
    }
    for (const TensorPattern& input : signature_->inputs) {
      if (input.indexed_axis) check_numbers(*input.indexed_axis);
    }
    for (const Expression& condition : signature_->conditions) check_numbers(condition);
    for (const auto* patterns : {&signature_->inputs, &signature_->outputs}) {
      for (const TensorPattern& pattern : *patterns) {
        for (const Expression& axis : pattern.axes) check_numbers(axis);
      }
    }
    for (const auto& limit : *limits_) {
      if (find(limit.first) == nullptr) refuse(limit.first);
    }
  }

 private:
  static Json at(const Json::object_t& object, const std::string& key) {
    return object.count(key) > 0 ? object.at(key) : Json();
  }

  [[nodiscard]] const AttributeSpec* find(const std::string& name) const {
    const auto spec = std::ranges::find(signature_->attributes, name, &AttributeSpec::name);
    return spec != signature_->attributes.end() ? &*spec : nullptr;
  }

  void add_axis(const std::string& name, bool follows_from_inputs) {
    if (find(name) != nullptr) return;
    signature_->axes.push_back(name);
    signature_->attributes.push_back({.name = name, .derived = follows_from_inputs, .is_size = true});
  }

  void add_names_of(const TensorPattern& pattern, bool is_input) {
    if (const std::string& variable = pattern.dtype_variable; !variable.empty()) {
      if (find(variable) == nullptr) {
        signature_->dtype_variables.push_back(variable);
        signature_->attributes.push_back({.name = variable, .kind = AttributeKind::DType, .derived = true});
      }
      if (find(variable)->kind != AttributeKind::DType)
        throw BadInput("{} is both a dtype and an axis", variable);
    }
    for (const Expression& axis : pattern.axes) {
      // A name with a default, such as a stride, is an attribute that shapes depend on.
      for (const std::string& name : axis.names()) {
        if (at(*defaults_, name).is_null()) add_axis(name, is_input);
      }
    }
  }

  void check_numbers(const Expression& expression) {
    for (const std::string& name : expression.names()) {
      if (limits_->count(name) > 0) add_axis(name, false);
      const AttributeSpec* spec = find(name);
      if (spec == nullptr) refuse(name);
      if (spec->kind == AttributeKind::DType || spec->kind == AttributeKind::Choice)
        throw BadInput("{} is no number, but \"{}\" uses it as one", name, expression.text());
    }
  }

  [[noreturn]] void refuse(const std::string& name) const {
    std::vector<std::string> known;
    for (const AttributeSpec& spec : signature_->attributes) known.push_back(spec.name);
    throw BadInput("{} is no axis, dtype variable or attribute; those are {}", printable(name),
                   fmt::join(known, ", "));
  }

  Signature* signature_;
  const Json::object_t* defaults_;
  const Json::object_t* limits_;
};

}  // namespace

Signature parse_description(const std::string& json) {
  const Json parsed = parse_json(json);
  const Members members(parsed, "an operation",
                        {"name", "signature", "attributes", "limits", "values", "requires", "judge", "tf32",
                         "accumulator", "prepares"});
  Signature signature;
  signature.description = json;
  signature.name = as_text(members.at("name"), "name");
  // It becomes part of file names, and of the C++ that the tuner writes.
  if (!is_name(signature.name))
    throw BadInput("an operation's name has only letters, digits and underscores, unlike \"{}\"",
                   printable(signature.name));

  within(signature.name, [&] {
    within("the signature", [&] { read_patterns(as_text(members.at("signature"), "it"), signature); });
    for (const auto& entry : object_at(members, "values"))
      within("the values of " + printable(entry.first),
             [&] { read_values(entry.first, entry.second, signature); });
    // Iterating over one string gives that string.
    for (const Json& text : members.find("requires") != nullptr ? members.at("requires") : Json::array()) {
      const Expression condition = within("requires", [&] { return Expression::parse(as_text(text, "it")); });
      for (const Expression& part : condition.conjuncts()) signature.conditions.push_back(part);
    }
    read_judge(members, signature);
    if (const Json* prepares = members.find("prepares")) signature.prepares = as_flag(*prepares, "prepares");
    Namer(signature, object_at(members, "attributes"), object_at(members, "limits")).run();
  });
  // By the plain parser, whose numbers can be written again.
  if (members.find("limits") != nullptr) signature.limits_json = to_line(Json::parse(json)["limits"]);
  return signature;
}

}  // namespace lockstep::harness
