#include "properties/aims.h"

#include <algorithm>
#include <cmath>

#include "harness/declared/signature.h"
#include "harness/model/registry.h"
#include "harness/support/errors.h"
#include "harness/support/hash.h"
#include "properties/draw.h"
#include "properties/limits.h"
#include "properties/outline.h"

namespace lockstep::properties {
namespace {

using Span = Aim::Span;
using Spans = std::map<std::string, Span>;

constexpr std::int64_t kCheapWork = std::int64_t{1} << 18;
constexpr std::int64_t kDearWork = std::int64_t{1} << 22;
constexpr std::uint64_t kDearEvery = 5;
/// So many cheap cases come first, from whose times those of the dear ones are foreseen.
constexpr std::uint64_t kCheapAtFirst = 15;
constexpr std::int64_t kOtherSizes = 3;

Span just_past(std::int64_t size) {
  return {size + 1, size + size / 16};
}

/// The sizes of an operation, as far as a space lets them grow.
class Axes {
 public:
  explicit Axes(const CaseSpace& space) : operation_(&find_operation(space.op)), space_(&space) {
    std::ranges::copy_if(operation_->traits().sizes, std::back_inserter(free_),
                         [&](const std::string& name) { return limit(name).least() < top(name); });
  }

  [[nodiscard]] const std::vector<std::string>& free() const { return free_; }
  [[nodiscard]] Limit limit(const std::string& name) const {
    return limit_of(*operation_, space_->declaration, name);
  }
  [[nodiscard]] std::int64_t top(const std::string& name) const {
    const auto& ceilings = operation_->traits().size_ceilings;
    return limit(name).nearest(ceilings.contains(name) ? ceilings.at(name) : Limit{}.max);
  }

  /// Unless a size cannot reach its span, or the space's cap is below their product.
  void add(std::vector<Aim>& aims, Spans spans, Aim kind) const {
    kind.most_work = std::min(kind.most_work, space_->max_elements.value_or(INT64_MAX));
    double elements = 1;
    for (auto& [name, span] : spans) {
      if (span.low > top(name) || span.high < limit(name).least()) return;
      span.high = std::min(span.high, top(name));
      elements *= static_cast<double>(span.low);
    }
    if (elements > static_cast<double>(space_->max_elements.value_or(INT64_MAX))) return;
    kind.sizes = std::move(spans);
    aims.push_back(std::move(kind));
  }

  template <class Visit>
  void for_each_pair(Visit visit) const {
    for (auto first = free_.begin(); first != free_.end(); ++first) {
      for (auto second = first + 1; second != free_.end(); ++second) visit(*first, *second);
    }
  }

 private:
  const Operation* operation_;
  const CaseSpace* space_;
  std::vector<std::string> free_;
};

double greatest_product(const Spans& spans) {
  double elements = 1;
  for (const auto& entry : spans) elements *= static_cast<double>(entry.second.high);
  return elements;
}

Declaration aimed_declaration(const CaseSpace& space, const Aim& aim, std::int64_t others) {
  const Operation& operation = find_operation(space.op);
  const std::vector<std::string>& sizes = operation.traits().sizes;
  Declaration aimed = space.declaration;
  aimed.rejects_bad_input = false;
  // A signature's other axes follow its conditions, and an aimed k needs rows to match.
  const bool others_are_free =
      operation.signature() != nullptr ||
      std::ranges::none_of(sizes, [&](const auto& name) { return aim.sizes.contains(name); });
  for (const std::string& name : sizes) {
    aimed.limits[name] =
        narrowed_to(limit_of(operation, space.declaration, name), 1, others_are_free ? Limit{}.max : others);
  }
  for (const auto& [name, span] : aim.sizes)
    aimed.limits[name] = narrowed_to(limit_of(operation, space.declaration, name), span.low, span.high);
  return aimed;
}

std::optional<double> work_if_suitable(const CaseSpace& space, const Case& test_case) {
  const Operation& operation = find_operation(space.op);
  if (operation.signature() != nullptr) return sizes_of(test_case).work;
  Declaration declaration = space.declaration;
  declaration.nan = declaration.infinity = true;  // Recipes keep to those, and looking would take long.
  try {
    const Problem problem = outline_of(test_case);
    if (test_case.rejected || operation.rejection(problem) ||
        declaration.exclusion(operation, problem, test_case.setup))
      return std::nullopt;
  } catch (const BadInput&) {
    return std::nullopt;  // Memory cannot hold it.
  }
  return sizes_of(test_case).work;
}

struct Attempted {
  std::optional<Case> lightest;
  double work = INFINITY;
};

/// Stops at a case that is not much more work than its aim asks for.
Attempted attempt(const CaseSpace& space, const Aim& aim, std::uint64_t seed) {
  constexpr std::uint64_t kAttempts = 16;
  const double elements = greatest_product(aim.sizes);
  const auto most = static_cast<double>(aim.most_work);
  const auto budget = static_cast<std::int64_t>(std::clamp(elements, 80.0, std::max(most, 80.0)));
  Attempted best;
  for (std::uint64_t i = 0; i < kAttempts && best.work > std::min(2.5 * elements + 4096, most); ++i) {
    const Declaration aimed = aimed_declaration(space, aim, i < kAttempts / 2 ? kOtherSizes : 1);
    const DeclaredScope scope(aimed, Steering{mix(seed, i), aim.turn});
    Case test_case = draw_whole_case(space.op, budget, aim.most_work);
    // Overrides bring the paths of large inputs within reach of small ones. These take the real ones.
    test_case.setup.policy.clear();
    test_case.setup.calls = aim.calls;
    const std::optional<double> work = work_if_suitable(space, test_case);
    if (work && *work < best.work) best = {std::move(test_case), *work};
    if (best.lightest && best.work > 64 * most) break;
  }
  return best;
}

}  // namespace

LargeAims::LargeAims(const CaseSpace& space) {
  const Axes axes(space);
  const Aim cheap{{}, kCheapWork};
  const Aim dear{{}, kDearWork, true, 1};
  const auto tops = declared_tops(find_operation(space.op), space.declaration);
  const auto add_tops = [&](std::vector<Aim>& aims, const Aim& kind, std::int64_t above, std::int64_t up_to) {
    for (const auto& [name, top] : tops) {
      if (top > above && top <= up_to && axes.limit(name).least() < top)
        axes.add(aims, {{name, {top, top}}}, kind);
    }
  };
  for (std::int64_t reached = 0; const std::int64_t step : {1 << 12, 1 << 15, 1 << 16, 1 << 17}) {
    for (const std::string& axis : axes.free())
      axes.add(cheap_, {{axis, {std::max<std::int64_t>(reached, 256) + 1, step}}}, cheap);
    add_tops(cheap_, cheap, reached, step);
    reached = step;
  }

  add_tops(dear_, dear, 1 << 17, Limit{}.max);
  for (const std::string& axis : axes.free()) axes.add(dear_, {{axis, just_past(1 << 20)}}, dear);
  axes.for_each_pair([&](const std::string& first, const std::string& second) {
    axes.add(cheap_, {{first, {129, 400}}, {second, {129, 400}}}, cheap);
    axes.add(dear_, {{first, just_past(1 << 10)}, {second, just_past(1 << 10)}}, dear);
    axes.add(dear_, {{first, just_past(1 << 15)}, {second, just_past(1 << 5)}}, dear);
    const Span row = just_past(1 << 15);
    const bool is_short = axes.top(second) < row.low;
    axes.add(
        few_long_rows_,
        {{first, just_past(1 << 5)}, {second, is_short ? Span{axes.top(second), axes.top(second)} : row}},
        dear);
  });
  Spans corner;
  for (const auto& [name, top] : tops) {
    if (axes.limit(name).least() < top) corner[name] = {top, top};
  }
  if (corner.size() > 1) axes.add(dear_, corner, dear);
}

std::optional<Aim> LargeAims::at(std::uint64_t number, std::uint64_t seed) const {
  const std::vector<Aim>* aims = &cheap_;
  std::uint64_t place = number - (number < kCheapAtFirst ? 0 : (number - kCheapAtFirst) / kDearEvery + 1);
  if (number >= kCheapAtFirst && number % kDearEvery == 0) {
    place = (number - kCheapAtFirst) / kDearEvery;
    // Few long rows are what most kernels serve, so they get every other turn.
    aims = dear_.empty() || (place % 2 == 0 && !few_long_rows_.empty()) ? &few_long_rows_ : &dear_;
    if (!dear_.empty() && !few_long_rows_.empty()) place /= 2;
  }
  if (aims->empty()) return std::nullopt;
  Aim aim = (*aims)[place % aims->size()];
  aim.turn = mix(seed, place % aims->size()) % 1024 + place / aims->size();
  return aim;
}

std::vector<Aim> covering_aims(const CaseSpace& space) {
  const Axes axes(space);
  std::vector<Aim> aims;
  for (std::int64_t high = 1; high <= 1 << 15; high *= 2) {
    for (const std::string& axis : axes.free()) {
      if (axis != find_operation(space.op).traits().sizes.front())
        axes.add(aims, {{axis, {high / 2 + 1, high}}}, {{}, kCheapWork});
    }
  }
  return aims;
}

std::vector<Aim> huge_aims(const CaseSpace& space) {
  const Axes axes(space);
  std::vector<Aim> aims;
  for (const std::int64_t elements : {std::int64_t{1} << 31, std::int64_t{1} << 32}) {
    const Aim huge{{}, 5 * elements / 2, true, 1};
    const Span past{elements + 1, elements + 4096};
    std::vector<Aim> pairs;
    axes.for_each_pair([&](const std::string& first, const std::string& second) {
      const std::int64_t cols = axes.limit(second).nearest(std::min<std::int64_t>(axes.top(second), 65537));
      if (cols > 0)
        axes.add(pairs, {{first, {elements / cols + 1, elements / cols + 2}}, {second, {cols, cols}}}, huge);
    });
    if (!pairs.empty()) aims.push_back(pairs.back());
    for (const std::string& axis : axes.free()) axes.add(aims, {{axis, past}}, huge);
  }
  return aims;
}

CaseSpace narrowest(CaseSpace space) {
  const Operation& operation = find_operation(space.op);
  const Signature* signature = operation.signature();
  Declaration& declaration = space.declaration;
  std::vector<DType> dtypes = declaration.dtypes;
  if (signature == nullptr) {
    if (dtypes.empty()) dtypes = {DType::Int8};
    for (const AttributeSpec& spec : operation.attributes()) {
      if (spec.kind == AttributeKind::Integer && !spec.derived && spec.name != "axis")
        declaration.limits[spec.name] = narrowed_to(limit_of(operation, declaration, spec.name), 1, 64);
    }
  } else if (dtypes.empty() && !signature->dtype_variables.empty()) {
    const std::string& variable = signature->dtype_variables.front();
    auto choices = declaration.choices.contains(variable) ? declaration.choices : signature->limits.choices;
    for (const AttributeValue& choice : choices[variable]) dtypes.push_back(std::get<DType>(choice));
  }
  if (!dtypes.empty())
    declaration.dtypes = {std::ranges::min(dtypes, {}, [](DType dtype) { return size_of(dtype); })};
  declaration.layouts.resize(1);
  return space;
}

std::optional<Case> generate_aimed(const CaseSpace& space, Aim aim, std::uint64_t seed) {
  try {
    while (true) {
      Attempted best = attempt(space, aim, seed);
      const double excess = best.work / static_cast<double>(aim.most_work);
      if (excess <= 1 || !best.lightest) return std::move(best.lightest);
      Span& longest = std::ranges::max_element(aim.sizes, {}, [](const auto& entry) {
                        return entry.second.high;
                      })->second;
      if (!aim.scales_down || longest.high <= 1) return std::nullopt;
      // The work may grow with the square of a size.
      const auto divisor = std::max<std::int64_t>(std::llround(std::sqrt(excess)), 2);
      longest = {longest.low / divisor + 1, std::max<std::int64_t>(longest.high / divisor, 1)};
    }
  } catch (const BadInput&) {
    return std::nullopt;  // A signature's conditions rule these sizes out.
  }
}

}  // namespace lockstep::properties
