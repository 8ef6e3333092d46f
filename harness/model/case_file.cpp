#include "harness/model/case_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/model/attribute_json.h"
#include "harness/model/registry.h"
#include "harness/model/tensor_json.h"
#include "harness/support/errors.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

constexpr std::int64_t kMaxMisalignment = 255;
constexpr std::int64_t kMaxRowPadding = std::int64_t{1} << 32;
constexpr std::int64_t kMaxCalls = 100'000;

Attributes attributes_from_json(const Operation& operation, const Json* json) {
  const std::vector<AttributeSpec>& specs = operation.attributes();
  Attributes attrs;
  const Json::object_t none;
  for (const auto& [name, value] : json != nullptr ? as_object(*json, "attrs") : none) {
    const auto spec = std::ranges::find(specs, name, &AttributeSpec::name);
    if (spec == specs.end()) {
      std::string known;
      for (const AttributeSpec& other : specs) known += (known.empty() ? "" : ", ") + other.name;
      throw BadInput("unknown attribute \"{}\"; {} takes {}", printable(name), operation.name(), known);
    }
    attrs[name] = attribute_from_json(*spec, value);
  }
  for (const AttributeSpec& spec : specs) {
    if (!attrs.contains(spec.name) && !spec.default_value && !spec.derived) {
      throw BadInput("{} needs the attribute \"{}\"", operation.name(), spec.name);
    }
  }
  return attrs;
}

std::vector<TensorSource> tensors_from_json(const Json& json, std::string_view what,
                                            const std::filesystem::path& folder) {
  std::vector<TensorSource> tensors;
  for (const Json& item : as_list(json, what)) {
    tensors.push_back(
        within(fmt::format("{}[{}]", what, tensors.size()), [&] { return tensor_from_json(item, folder); }));
  }
  return tensors;
}

Json tensors_to_json(const std::vector<TensorSource>& tensors) {
  Json json = Json::array();
  for (const TensorSource& tensor : tensors) json.push_back(to_json(tensor));
  return json;
}

std::vector<Layout> layouts_from_json(const Json* json, const char* key) {
  std::vector<Layout> layouts;
  if (json == nullptr) return layouts;
  for (const Json& item : as_list(*json, key)) {
    const auto layout = from_name<Layout>(as_text(item, key));
    if (!layout)
      throw BadInput("{} takes {}, not {}", key, fmt::join(Names<Layout>::kAll, ", "), describe(item));
    layouts.push_back(*layout);
  }
  return layouts;
}

Setup setup_from_json(const Json& json) {
  const Members members(
      json, "setup",
      {"algorithm", "row_padding", "input_misalignment", "output_misalignment", "workspace_misalignment",
       "policy", "schedule", "streams", "input_layouts", "output_layouts", "calls"});
  const auto bounded = [](std::int64_t value, const char* key, std::int64_t limit) {
    if (value < 0 || value > limit) throw BadInput("{} must be from 0 to {}, not {}", key, limit, value);
    return value;
  };
  const auto number = [&](const char* key, std::int64_t limit) {
    const Json* member = members.find(key);
    return member != nullptr ? bounded(as_integer(*member, key), key, limit) : 0;
  };
  const auto misalignments = [&](const char* key) {
    const Json* member = members.find(key);
    IntegerList list = member != nullptr ? integers_from_json(*member, key) : IntegerList{};
    for (const std::int64_t value : list) bounded(value, key, kMaxMisalignment);
    return list;
  };

  Setup setup;
  setup.row_padding = number("row_padding", kMaxRowPadding);
  setup.input_misalignment = misalignments("input_misalignment");
  setup.output_misalignment = misalignments("output_misalignment");
  setup.workspace_misalignment = number("workspace_misalignment", kMaxMisalignment);
  setup.input_layouts = layouts_from_json(members.find("input_layouts"), "input_layouts");
  setup.output_layouts = layouts_from_json(members.find("output_layouts"), "output_layouts");
  if (std::ranges::any_of(setup.output_layouts, is_broadcast))
    throw BadInput("an output cannot be broadcast");
  if (const Json* calls = members.find("calls")) setup.calls = as_integer(*calls, "calls");
  if (setup.calls < 1 || setup.calls > kMaxCalls)
    throw BadInput("calls must be from 1 to {}, not {}", kMaxCalls, setup.calls);
  if (const Json* algorithm = members.find("algorithm")) setup.algorithm = as_text(*algorithm, "algorithm");
  if (const Json* schedule = members.find("schedule")) setup.schedule = as_unsigned(*schedule, "schedule");
  if (const Json* streams = members.find("streams")) setup.streams = as_flag(*streams, "streams");
  if (const Json* policy = members.find("policy")) {
    for (const auto& [name, value] : as_object(*policy, "policy"))
      setup.policy[name] = as_integer(value, name);
  }
  return setup;
}

Json setup_to_json(const Setup& setup) {
  Json json = Json::object();
  if (!setup.algorithm.empty()) json["algorithm"] = setup.algorithm;
  if (setup.row_padding != 0) json["row_padding"] = setup.row_padding;
  if (!setup.input_misalignment.empty()) json["input_misalignment"] = setup.input_misalignment;
  if (!setup.output_misalignment.empty()) json["output_misalignment"] = setup.output_misalignment;
  if (setup.workspace_misalignment != 0) json["workspace_misalignment"] = setup.workspace_misalignment;
  if (!setup.policy.empty()) json["policy"] = setup.policy;
  if (setup.schedule != 0) json["schedule"] = setup.schedule;
  if (!setup.streams) json["streams"] = false;
  for (const Layout layout : setup.input_layouts) json["input_layouts"].push_back(name_of(layout));
  for (const Layout layout : setup.output_layouts) json["output_layouts"].push_back(name_of(layout));
  if (setup.calls != Setup{}.calls) json["calls"] = setup.calls;
  return json;
}

void check_version(const Json& json) {
  if (!json.is_object() || !json.contains("version")) return;
  const std::int64_t version = as_integer(json["version"], "version");
  if (version != kCaseFormatVersion) {
    throw BadInput("the case is of version {}, and this lockstep reads version {}", version,
                   kCaseFormatVersion);
  }
}

}  // namespace

Case parse_case(std::string_view line, const std::filesystem::path& folder) {
  const Json json = parse_json(line);
  check_version(json);
  const Members members(
      json, "a case",
      {"name", "source", "version", "op", "attrs", "inputs", "outputs", "rejected", "raw", "setup"});
  const Operation& operation = find_operation(as_text(members.at("op"), "op"));
  Case test_case{.op = operation.name(),
                 .attrs = attributes_from_json(operation, members.find("attrs")),
                 .inputs = tensors_from_json(members.at("inputs"), "inputs", folder)};
  operation.check_input_count(test_case.inputs.size());
  if (const Json* name = members.find("name")) test_case.name = as_text(*name, "name");
  if (const Json* source = members.find("source")) test_case.source = as_text(*source, "source");
  if (const Json* outputs = members.find("outputs"))
    test_case.outputs = tensors_from_json(*outputs, "outputs", folder);
  if (const Json* rejected = members.find("rejected")) test_case.rejected = as_flag(*rejected, "rejected");
  if (const Json* raw = members.find("raw")) test_case.raw = as_flag(*raw, "raw");
  if (const Json* setup = members.find("setup")) test_case.setup = setup_from_json(*setup);
  if (test_case.rejected && test_case.outputs) throw BadInput("a rejected case cannot have outputs");
  return test_case;
}

std::string format_case(const Case& test_case) {
  Json json = Json::object();
  if (!test_case.name.empty()) json["name"] = test_case.name;
  if (!test_case.source.empty()) json["source"] = test_case.source;
  json["op"] = test_case.op;
  json["attrs"] = Json::object();
  for (const auto& [name, value] : test_case.attrs) json["attrs"][name] = attribute_to_json(value);
  json["inputs"] = tensors_to_json(test_case.inputs);
  if (test_case.outputs) json["outputs"] = tensors_to_json(*test_case.outputs);
  if (test_case.rejected) json["rejected"] = true;
  if (test_case.raw) json["raw"] = true;
  if (test_case.setup != Setup{}) json["setup"] = setup_to_json(test_case.setup);
  return to_line(json);
}

std::vector<FiledCase> read_case_file(const std::filesystem::path& path) {
  std::vector<FiledCase> cases;
  for_each_line(open_for_reading(path), path.string(), [&](std::string_view line, std::int64_t number) {
    const std::size_t start = line.find_first_not_of(" \t");
    if (start == std::string_view::npos || line[start] == '#' || line.substr(start).starts_with("//")) return;
    if (line[start] == '[' || line.find_last_not_of(" \t") == start) {
      throw BadInput("broken JSON Lines: each case must be one object on one line");
    }
    cases.push_back({parse_case(line, path.parent_path()), path, number});
  });
  return cases;
}

}  // namespace lockstep::harness
