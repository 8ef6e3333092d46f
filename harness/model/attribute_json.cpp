#include "harness/model/attribute_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "harness/model/tensor_json.h"
#include "harness/support/errors.h"

namespace lockstep::harness {
namespace {

struct AttributeToJson {
  Json operator()(DType dtype) const { return name_of(dtype); }
  Json operator()(const FloatList& list) const {
    Json json = Json::array();
    for (const float item : list)
      json.push_back(scalar_to_json(DType::Float32, std::bit_cast<std::uint32_t>(item)));
    return json;
  }
  Json operator()(const auto& value) const { return value; }
};

}  // namespace

IntegerList integers_from_json(const Json& json, const std::string& what) {
  IntegerList list;
  for (const Json& item : as_list(json, what)) list.push_back(as_integer(item, "each item of " + what));
  return list;
}

AttributeValue attribute_from_json(const AttributeSpec& spec, const Json& json) {
  switch (spec.kind) {
    case AttributeKind::Integer:
      return as_integer(json, spec.name);
    case AttributeKind::Float:
      return as_double(json, spec.name);
    case AttributeKind::Flag:
      return as_flag(json, spec.name);
    case AttributeKind::DType:
      return parse_dtype(as_text(json, spec.name));
    case AttributeKind::IntegerList:
      return integers_from_json(json, spec.name);
    case AttributeKind::Choice:
      if (std::ranges::count(spec.choices, as_text(json, spec.name)) == 0) {
        throw BadInput("{} must be {}, not {}", spec.name, fmt::join(spec.choices, " or "), describe(json));
      }
      return as_text(json, spec.name);
    case AttributeKind::FloatList:
      break;
  }
  FloatList list;
  for (const Json& item : as_list(json, spec.name)) {
    const std::uint64_t bits = within(spec.name, [&] { return scalar_from_json(DType::Float32, item); });
    list.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  }
  return list;
}

Json attribute_to_json(const AttributeValue& value) {
  return std::visit(AttributeToJson{}, value);
}

}  // namespace lockstep::harness
