#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <set>

#include "harness/model/attribute_json.h"
#include "harness/model/declaration.h"
#include "harness/model/operation.h"
#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

using Readers = std::map<std::string, std::function<void(const Json&, const std::string& key)>>;

/// One value stands for a list of one.
Json::array_t as_items(const Json& json, const std::string& key) {
  if (json.is_array() && json.empty()) throw BadInput("{} allows nothing", key);
  return json.is_array() ? as_list(json, key) : Json::array_t{json};
}

Limit limit_from_json(const Json& json, const std::string& key, bool is_signed) {
  Limit limit;
  const auto read = [&](const Json& value) {
    const std::int64_t number = as_integer(value, key);
    if (number < (is_signed ? -Limit{}.max : 0) || number > Limit{}.max)
      throw BadInput("{} must be from {} to 2^48", key, is_signed ? "-2^48" : "0");
    return number;
  };
  if (!json.is_object()) {
    for (const Json& item : as_items(json, key)) limit.values.push_back(read(item));
    std::ranges::sort(limit.values);
    limit.min = std::min<std::int64_t>(limit.values.front(), 0);
    return limit;
  }
  const Members members(json, key, {"min", "max", "multiple_of"});
  if (const Json* min = members.find("min")) limit.min = read(*min);
  if (const Json* max = members.find("max")) limit.max = read(*max);
  if (const Json* multiple = members.find("multiple_of")) limit.multiple_of = read(*multiple);
  if (limit.multiple_of <= 0 || limit.least() > limit.max) throw BadInput("{} allows nothing", key);
  return limit;
}

std::pair<double, double> interval_from_json(const Json& json, const std::string& key) {
  const Members members(json, key, {"min", "max"});
  const std::pair interval(as_double(members.at("min"), key), as_double(members.at("max"), key));
  if (!(interval.first <= interval.second)) throw BadInput("{} allows nothing", key);
  return interval;
}

auto reader(bool& flag) {
  return [&flag](const Json& json, const std::string& key) { flag = as_flag(json, key); };
}

auto reader(std::int64_t& alignment) {
  return [&alignment](const Json& json, const std::string& key) {
    alignment = as_integer(json, key);
    if (alignment > 256 ||
        !std::has_single_bit(static_cast<std::uint64_t>(std::max<std::int64_t>(alignment, 0)))) {
      throw BadInput("{} must be a power of two up to 256", key);
    }
  };
}

template <Named Enum>
auto reader(Enum& choice) {
  return [&choice](const Json& json, const std::string& key) {
    const auto named = from_name<Enum>(as_text(json, key));
    if (!named)
      throw BadInput("{} must be {}, not {}", key, fmt::join(Names<Enum>::kAll, " or "), describe(json));
    choice = *named;
  };
}

std::vector<Layout> layouts_from_json(const Json& json, const std::string& key) {
  std::set<Layout> layouts;
  for (const Json& item : as_items(json, key)) {
    if (as_text(item, key) == "any") {
      for (const char* name : Names<Layout>::kAll) layouts.insert(from_name<Layout>(name).value());
      continue;
    }
    Layout layout{};
    reader(layout)(item, key);
    layouts.insert(layout);
    if (layout == Layout::Stepped) layouts.insert(Layout::SteppedRows);
    if (layout == Layout::Broadcast) layouts.insert(Layout::BroadcastColumns);
  }
  return {layouts.begin(), layouts.end()};
}

Readers readers_for(const Operation& operation, Declaration& declared) {
  Readers readers{{"infinity", reader(declared.infinity)},
                  {"alignment", reader(declared.alignment)},
                  {"workspace_alignment", reader(declared.workspace_alignment)},
                  {"zeroed_workspace", reader(declared.zeroed_workspace)},
                  {"uses_stream", reader(declared.uses_stream)},
                  {"synchronizes", reader(declared.synchronizes)},
                  {"capturable", reader(declared.capturable)},
                  {"compiles", reader(declared.compiles)},
                  {"concurrent", reader(declared.concurrent)},
                  {"thread_safe", reader(declared.thread_safe)},
                  {"rejects_bad_input", reader(declared.rejects_bad_input)}};
  readers["nan"] = [&](const Json& json, const std::string& key) {
    declared.nan = declared.asks_for_nan = as_flag(json, key);
  };
  readers["layouts"] = [&](const Json& json, const std::string& key) {
    declared.layouts = layouts_from_json(json, key);
  };
  readers["also_try"] = [&](const Json& json, const std::string& key) {
    for (const auto& [name, value] : as_object(json, key)) declared.also_try[name] = to_line(value);
  };
  readers["dtypes"] = [&](const Json& json, const std::string& key) {
    for (const Json& item : as_items(json, key)) declared.dtypes.push_back(parse_dtype(as_text(item, key)));
  };
  const auto limit_reader = [&](bool is_signed) {
    return [&declared, is_signed](const Json& json, const std::string& key) {
      declared.limits[key] = limit_from_json(json, key, is_signed);
    };
  };
  const bool is_built_in = operation.signature() == nullptr;
  for (const std::string& name : operation.traits().sizes) readers[name] = limit_reader(false);
  for (const AttributeSpec& spec : operation.attributes()) {
    if (spec.kind == AttributeKind::Integer && !(is_built_in && spec.name == "axis"))
      readers[spec.name] = limit_reader(!is_built_in && !spec.is_size);
    if (spec.kind == AttributeKind::Integer || spec.kind == AttributeKind::IntegerList ||
        spec.kind == AttributeKind::FloatList)
      continue;
    readers[spec.name] = [&](const Json& json, const std::string& key) {
      if (spec.kind == AttributeKind::Float && json.is_object()) {
        declared.intervals[key] = interval_from_json(json, key);
        return;
      }
      for (const Json& item : as_items(json, key))
        declared.choices[key].push_back(attribute_from_json(spec, item));
    };
  }

  if (operation.traits().row_stride) readers["row_stride"] = reader(declared.row_stride);
  if (operation.traits().row_stride || operation.traits().segments)
    readers["pitch_alignment"] = reader(declared.pitch_alignment);
  if (operation.traits().index_output) {
    readers["index_type"] = [&](const Json& json, const std::string& key) {
      declared.index_type = parse_dtype(as_text(json, key));
      if (!is_signed_integer(*declared.index_type)) throw BadInput("{} must be a signed integer type", key);
    };
  }
  SelectionPromise& promise = declared.selection;
  if (operation.traits().selects) {
    readers.insert({{"returns", reader(promise.returns)},
                    {"index_origin", reader(promise.index_origin)},
                    {"order", reader(promise.order)},
                    {"ties", reader(promise.ties)},
                    {"nan_order", reader(promise.nan_order)},
                    {"zero_order", reader(promise.zero_order)},
                    {"exact_bits", reader(promise.exact_bits)}});
  }
  if (operation.traits().segments)
    readers.insert({{"segments", reader(declared.segments)}, {"spare_slots", reader(promise.spare_slots)}});
  return readers;
}

Json parse_object(std::string_view text) {
  const Json json = text.empty() ? Json::object() : parse_json(text);
  return as_object(json, "it");
}

}  // namespace

Declaration parse_declaration(const Operation& operation, std::string_view json) {
  return within("the declaration for " + operation.name(), [&] {
    Declaration declared;
    const Readers readers = readers_for(operation, declared);
    const Json object = parse_object(json);
    for (const auto& [key, value] : as_object(object, "it")) {
      if (readers.contains(key)) {
        readers.at(key)(value, key);
        continue;
      }
      std::string keys;
      for (const auto& known : readers) keys += (keys.empty() ? "" : ", ") + known.first;
      throw BadInput("unknown key \"{}\"; the keys are {}", printable(key), keys);
    }
    return declared;
  });
}

std::string amend_declaration(std::string_view json, std::string_view changes) {
  if (changes.empty()) return std::string(json);
  return within("the declaration", [&] {
    // Checked first by the strict parser, but rebuilt with the plain one, whose numbers can be written again.
    parse_object(json);
    parse_object(changes);
    Json amended = json.empty() ? Json::object() : Json::parse(json);
    const Json patch = Json::parse(changes);
    for (const auto& [key, value] : as_object(patch, "it")) {
      amended[key] = value;
      if (value.is_null()) amended.erase(key);
    }
    return to_line(amended);
  });
}

}  // namespace lockstep::harness
