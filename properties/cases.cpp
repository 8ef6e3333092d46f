#include "properties/cases.h"

#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <utility>

#include "harness/model/registry.h"
#include "harness/support/hash.h"
#include "properties/declared/draw_case.h"
#include "properties/draw.h"
#include "properties/outline.h"

namespace lockstep::properties {
namespace {

std::map<std::string, Generator>& generators() {
  static std::map<std::string, Generator> by_op;
  return by_op;
}

/// Each step up is eight times as large and about a quarter as likely, so no size takes all the time.
std::int64_t draw_budget(std::int64_t max_elements) {
  std::int64_t budget = draw_chance(40) ? 12 : 80;
  while (budget < max_elements && draw_chance(budget < 500 ? 45 : 27)) budget *= 8;
  return std::min(budget, max_elements);
}

IntegerList draw_misalignments() {
  IntegerList offsets(draw_chance(45) ? 0 : static_cast<std::size_t>(draw_between(1, 3)));
  for (std::int64_t& offset : offsets) offset = draw_between(0, 17) * declared().alignment % 256;
  return offsets;
}

void draw_built_in_options(Case& test_case) {
  Setup& setup = test_case.setup;
  if (!setup.policy.contains("multiprocessors")) draw_threshold(test_case, "multiprocessors", {1, 3, 132});
  setup.row_padding = declared().row_stride ? setup.row_padding * declared().alignment : 0;
  if (declared().row_stride && find_operation(test_case.op).traits().row_stride) {
    const TensorType& type = type_of(test_case.inputs[0]);
    while ((type.cols() + setup.row_padding) * size_of(type.dtype) % declared().pitch_alignment != 0)
      ++setup.row_padding;
  }
  for (const auto& [name, allowed] : declared().choices)
    test_case.attrs[name] = allowed[draw_between(0, std::ssize(allowed) - 1)];
}

/// Each tensor is dense half of the time, where it may be, so that a failure points at one of them.
std::vector<Layout> draw_layouts(std::size_t count, std::vector<Layout> allowed) {
  std::vector<Layout> layouts(count, Layout::Dense);
  const bool may_be_dense = std::erase(allowed, Layout::Dense) > 0;
  for (Layout& layout : layouts) {
    if (!allowed.empty() && (!may_be_dense || draw_chance(50)))
      layout = allowed[draw_between(0, std::ssize(allowed) - 1)];
  }
  return layouts;
}

void draw_all_layouts(Case& test_case) {
  const Operation& operation = find_operation(test_case.op);
  Setup& setup = test_case.setup;
  std::vector<Layout> allowed = declared().layouts;
  // A broadcast would undo what holds offsets, tables or prepared inputs together, or what makes input bad.
  const bool keeps_data = test_case.raw || test_case.rejected;
  if (keeps_data) std::erase_if(allowed, is_broadcast);
  setup.input_layouts = draw_layouts(test_case.inputs.size(), allowed);
  for (std::size_t i = 0; i < test_case.inputs.size(); ++i) {
    const bool is_structure =
        operation.signature() == nullptr && i > 0 && is_index(type_of(test_case.inputs[i]).dtype);
    if (is_structure && is_broadcast(setup.input_layouts[i])) setup.input_layouts[i] = Layout::Dense;
  }
  if (setup.input_layouts.front() != Layout::Dense) setup.row_padding = 0;
  if (test_case.rejected) return;
  std::erase_if(allowed, is_broadcast);
  setup.output_layouts = draw_layouts(operation.output_types(outline_of(test_case)).size(), allowed);
  for (const auto& [output, input] : operation.traits().in_place)
    setup.input_layouts[input] = setup.output_layouts[output];
}

/// Zeros cost nothing to make, and a recipe keeps to the declared values anyway.
Case with_large_recipes_as_zeros(Case test_case) {
  for (TensorSource& input : test_case.inputs) {
    if (std::holds_alternative<CookedTensor>(input) && type_of(input).size() > kUsualMaxElements)
      input = Tensor(type_of(input));
  }
  return test_case;
}

Case draw_within_declaration(const CaseSpace& space) {
  constexpr int kAttempts = 20;
  const Declaration& declaration = space.declaration;
  const DeclaredScope scope(declaration);
  const Operation& operation = find_operation(space.op);
  const bool limited =
      !declaration.dtypes.empty() || !declaration.choices.empty() || !declaration.limits.empty() ||
      !declaration.nan || !declaration.infinity || !declaration.rejects_bad_input || declaration.index_type ||
      declaration.segments != SegmentLayout::Any || declaration.layouts.back() != Layout::Dense;
  for (int attempt = 1;; ++attempt) {
    const std::int64_t max_elements = space.max_elements.value_or(kUsualMaxElements);
    Case test_case = draw_whole_case(space.op, draw_budget(max_elements), max_elements);
    // A signature's cases keep to the limits as they are drawn.
    if (!limited || operation.signature() != nullptr) return test_case;
    // Fitting a case to the limits may have made a valid one invalid, or the other way round.
    const Problem problem = operation.load(with_large_recipes_as_zeros(test_case));
    const bool meant_rejected = std::exchange(test_case.rejected, operation.rejection(problem).has_value());
    const bool suits =
        meant_rejected == test_case.rejected && !declaration.exclusion(operation, problem, test_case.setup);
    if (suits || attempt == kAttempts) return test_case;
  }
}

}  // namespace

void register_generator(const std::string& op, Generator generator) {
  generators()[op] = generator;
}

Case draw_whole_case(const std::string& op, std::int64_t budget, std::int64_t max_elements) {
  const Signature* signature = find_operation(op).signature();
  Case test_case =
      signature != nullptr ? draw_case(*signature, budget, max_elements) : generators().at(op)(budget);
  Setup& setup = test_case.setup;
  setup.input_misalignment = draw_misalignments();
  setup.output_misalignment = draw_misalignments();
  setup.workspace_misalignment = draw_chance(30) ? draw_between(1, 255) : 0;
  setup.schedule = draw_seed() >> 48;
  setup.streams = draw_chance(3);
  if (signature == nullptr) draw_built_in_options(test_case);
  if (declared().layouts.back() != Layout::Dense) draw_all_layouts(test_case);
  return test_case;
}

rc::Gen<Case> case_generator(const CaseSpace& space) {
  return rc::gen::noShrink(rc::gen::exec([=] { return draw_within_declaration(space); }));
}

Case generate_case(const CaseSpace& space, std::uint64_t seed, std::uint64_t index) {
  return case_generator(space)(rc::Random(mix(mix(seed, 0), index)), rc::kNominalSize).value();
}

}  // namespace lockstep::properties
