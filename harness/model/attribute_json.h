// Attributes as case files and declarations write them.
#pragma once

#include "harness/model/attributes.h"
#include "harness/support/json.h"

namespace lockstep::harness {

IntegerList integers_from_json(const Json& json, const std::string& what);
AttributeValue attribute_from_json(const AttributeSpec& spec, const Json& json);
Json attribute_to_json(const AttributeValue& value);

}  // namespace lockstep::harness
