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
#include "properties/aims.h"
#include "properties/limits.h"

namespace lockstep::properties {

using namespace harness;

namespace {

std::map<std::string, Aim::Span> spans_of(const Model& model) {
  std::map<std::string, Aim::Span> spans;
  for (const auto& [name, value] : model.measures) {
    Aim::Span& span = spans.try_emplace(name, Aim::Span{value, value}).first->second;
    span = {std::min(span.low, value), std::max(span.high, value)};
  }
  return spans;
}

CaseSpace with_options_of(const Model& model, CaseSpace space) {
  Declaration& narrowed = space.declaration;
  if (narrowed.dtypes.empty() || std::ranges::count(narrowed.dtypes, model.dtype) > 0)
    narrowed.dtypes = {model.dtype};
  for (const auto& [name, value] : model.options) {
    if (!narrowed.choices.contains(name) || std::ranges::count(narrowed.choices[name], value) > 0)
      narrowed.choices[name] = {value};
  }
  for (const std::string& name : model.unused) narrowed.limits.erase(name);
  return space;
}

}  // namespace

std::optional<Model> model_of(const Operation& operation, const Problem& problem) {
  if (operation.rejection(problem)) return std::nullopt;
  Model model{operation.name(), operation.data_dtype(problem), {}, operation.measures(problem)};
  for (const Tensor& input : problem.inputs) model.elements += input.size();
  for (const AttributeSpec& spec : operation.attributes()) {
    if (spec.is_size) continue;
    if (!problem.attrs.contains(spec.name)) model.unused.push_back(spec.name);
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
  space = with_options_of(model, std::move(space));
  const std::vector<std::string>& sizes = find_operation(model.op).traits().sizes;
  for (const auto& [name, span] : spans_of(model)) {
    const bool counts_rows = !sizes.empty() && name == sizes.front();
    if (counts_rows && !random) continue;
    // Half of the draws keep a size exactly, and the others stray by up to an eighth. Independent rows may be
    // fewer, so that a large workload still gives quick cases.
    if (random) random = mix(*random, 0);
    const std::int64_t slack = random.value_or(0) % 2 == 0 ? 0 : span.high / 8 + 1;
    Limit& limit = space.declaration.limits[name];
    limit =
        narrowed_to(limit, counts_rows ? 1 : std::max<std::int64_t>(span.low - slack, 0), span.high + slack);
  }
  return space;
}

std::optional<Case> generate_at_full_size(const Model& model, const CaseSpace& space, std::uint64_t random) {
  if (model.elements > space.max_elements.value_or(INT64_MAX)) return std::nullopt;
  return generate_aimed(with_options_of(model, space),
                        {.sizes = spans_of(model), .most_work = INT64_MAX, .calls = 1, .turn = random >> 32},
                        random);
}

}  // namespace lockstep::properties
