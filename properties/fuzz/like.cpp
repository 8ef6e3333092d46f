#include "properties/fuzz/like.h"

#include <algorithm>
#include <map>

#include "harness/model/case_file.h"
#include "harness/model/registry.h"
#include "harness/model/workload.h"
#include "harness/support/errors.h"
#include "harness/support/files.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"

namespace lockstep::properties {

using namespace harness;

std::optional<Model> model_of(const Operation& operation, const Problem& problem) {
  if (operation.rejection(problem)) return std::nullopt;
  Model model{operation.name(), operation.data_dtype(problem), {}, operation.measures(problem)};
  for (const AttributeSpec& spec : operation.attributes()) {
    if (spec.is_size) continue;
    if (spec.default_value || operation.signature() != nullptr)
      model.options[spec.name] = problem.attrs.at(spec.name);
    // The generators work out an axis and derived attributes themselves.
    if (spec.derived || spec.name == "axis" || model.options.contains(spec.name))
      std::erase_if(model.measures, [&](const auto& measure) { return measure.first == spec.name; });
  }
  return model;
}

std::vector<Model> read_models(const std::filesystem::path& path,
                               const std::function<bool(const std::string& op)>& wanted) {
  std::vector<Model> models;
  const auto add = [&](const Operation& operation, const Problem& problem) {
    if (const auto model = model_of(operation, problem)) models.push_back(*model);
  };
  if (lower_case(path.extension().string()) == ".csv") {
    for (const Workload& workload : read_workloads(open_for_reading(path), path)) {
      if (!wanted(workload.op)) continue;
      const ParsedWorkload parsed = parse_workload(workload);
      within(path.string() + ": " + printable(workload.name), [&] {
        add(*parsed.operation, parsed.operation->complete(parsed.make_problem(Contents::Data)));
      });
    }
  } else {
    for (const FiledCase& filed : read_case_file(path)) {
      const Operation& operation = find_operation(filed.test_case.op);
      if (wanted(operation.name())) add(operation, operation.load(filed.test_case));
    }
  }
  return models;
}

CaseSpace centred_on(const Model& model, CaseSpace space, std::optional<std::uint64_t> random) {
  Declaration& narrowed = space.declaration;
  if (narrowed.dtypes.empty() || std::ranges::count(narrowed.dtypes, model.dtype) > 0)
    narrowed.dtypes = {model.dtype};
  for (const auto& [name, value] : model.options) {
    if (!narrowed.choices.contains(name) || std::ranges::count(narrowed.choices[name], value) > 0)
      narrowed.choices[name] = {value};
  }

  std::map<std::string, std::pair<std::int64_t, std::int64_t>> ranges;
  for (const auto& [name, value] : model.measures) {
    auto& [low, high] = ranges.try_emplace(name, value, value).first->second;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const std::vector<std::string>& sizes = find_operation(model.op).traits().sizes;
  for (const auto& [name, range] : ranges) {
    // Half of the draws keep a size exactly, and the others stray by up to an eighth. Independent rows may be
    // fewer, so that a large workload still gives quick cases.
    if (random) random = mix(*random, 0);
    const std::int64_t slack = random.value_or(0) % 2 == 0 ? 0 : range.second / 8 + 1;
    Limit& limit = narrowed.limits[name];
    const std::int64_t low =
        limit.nearest(name == sizes.front() ? 1 : std::max<std::int64_t>(range.first - slack, 0));
    const std::int64_t high = limit.nearest(std::max(low, range.second + slack));
    std::erase_if(limit.values, [&](std::int64_t value) { return value < low || value > high; });
    limit.min = low;
    limit.max = high;
  }
  return space;
}

}  // namespace lockstep::properties
