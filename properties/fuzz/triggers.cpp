#include "properties/fuzz/triggers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "harness/model/registry.h"

namespace lockstep::properties {
namespace {

using namespace harness;
using Cases = std::vector<const Facts*>;
using Test = Condition::Test;

constexpr double kChance = 0.01;
constexpr std::size_t kMostConditions = 3;
constexpr std::size_t kMostTriggers = 4;
constexpr std::string_view kOfTheData = "the data is ";

Cases where(Cases cases, const Condition& condition, bool holds = true) {
  std::erase_if(cases, [&](const Facts* facts) { return condition.holds(*facts) != holds; });
  return cases;
}

double count(const Cases& cases, const Condition& condition) {
  return static_cast<double>(
      std::ranges::count_if(cases, [&](const Facts* facts) { return condition.holds(*facts); }));
}

/// Moves a bound out to the roundest number that the passing cases in between do not speak against.
Condition rounded(Condition tight, const Cases& failing, const Cases& passing) {
  const double inside = count(passing, tight);
  const double pass_rate = inside / (inside + static_cast<double>(failing.size()));
  for (auto unit = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(tight.number)));
       unit > 1; unit /= 2) {
    Condition loose = tight;
    loose.number = (tight.number + (tight.test == Test::AtMost ? unit - 1 : 0)) / unit * unit;
    if (loose.number > 0 && std::pow(pass_rate, count(passing, loose) - inside) >= 0.05) return loose;
  }
  return tight;
}

/// Every condition that might be worth naming. With `shared`, bounds are those of all the failing cases.
std::vector<Condition> candidates(const Cases& failing, const Cases& passing, bool shared) {
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> ranges;
  std::set<std::string> statements;
  for (const Facts* facts : failing) {
    for (const auto& [name, value] : facts->numbers) {
      auto& [low, high] = ranges.try_emplace(name, value, value).first->second;
      low = std::min(low, value);
      high = std::max(high, value);
    }
    statements.insert(facts->statements.begin(), facts->statements.end());
  }
  std::vector<Condition> all;
  for (const std::string& statement : statements) all.push_back({Test::Stated, statement});
  for (const auto& [name, range] : ranges) {
    const auto [low, high] = range;
    if (low < 0) continue;
    if (shared && low == high) all.push_back({Test::Equal, name, low});
    // That a failure needs any data at all says nothing.
    if (shared && low > 1) all.push_back(rounded({Test::Above, name, low - 1}, failing, passing));
    if (shared) all.push_back(rounded({Test::AtMost, name, high}, failing, passing));
    for (std::int64_t power = 1; power <= high; power *= 2) {
      if (!shared) all.push_back({Test::Above, name, power});
      if (power == 1 || power > 256 || name == "elements") continue;
      all.insert(all.end(), {{Test::Multiple, name, power}, {Test::NoMultiple, name, power}});
    }
  }
  return all;
}

/// Adds to `trigger` what all failing cases share, and drops the passing ones that lack it.
void add_shared(Trigger& trigger, const Cases& failing, Cases& passing, bool may_speak_of_data) {
  while (trigger.conditions.size() < kMostConditions) {
    const std::vector<Condition> all = candidates(failing, passing, true);
    const auto total = static_cast<double>(passing.size());
    std::optional<Condition> best;
    double fewest = 0.8 * total;
    for (const Condition& condition : all) {
      if (count(failing, condition) < static_cast<double>(failing.size())) continue;
      if (!may_speak_of_data && condition.subject.starts_with(kOfTheData)) continue;
      // An operation's own size says more than the count of elements that goes with it.
      const double left = count(passing, condition) + (condition.subject == "elements" ? 0.5 : 0);
      if (left < fewest) std::tie(best, fewest) = std::pair(condition, left);
    }
    // One of the failures set the bound, and so is no evidence for it.
    const double chance = std::pow((fewest + 1) / (total + 1), static_cast<double>(failing.size()) - 1);
    if (!best || chance * static_cast<double>(all.size()) > kChance) return;
    trigger.conditions.push_back(*best);
    passing = where(passing, *best);
  }
}

double log_likelihood(double failures, double passes) {
  const auto term = [&](double part) { return part > 0 ? part * std::log(part / (failures + passes)) : 0; };
  return term(failures) + term(passes);
}

/// The condition under which failures are most clearly more frequent. One bug often needs any of several
/// kinds of data, so those do not count.
std::optional<Condition> best_split(const Cases& failing, const Cases& passing) {
  const auto failures = static_cast<double>(failing.size());
  const auto passes = static_cast<double>(passing.size());
  std::optional<Condition> best;
  double highest = log_likelihood(failures, passes) - 2 * std::log(kChance);
  for (const Condition& condition : candidates(failing, passing, false)) {
    const double failed = count(failing, condition);
    if (failed == failures || condition.subject.starts_with(kOfTheData)) continue;
    const double passed = count(passing, condition);
    const double fit = log_likelihood(failed, passed) + log_likelihood(failures - failed, passes - passed);
    if (failed * passes > passed * failures && fit > highest)
      std::tie(best, highest) = std::pair(condition, fit);
  }
  return best;
}

/// Empty unless the failures can be split into groups that each add to `common`.
std::vector<Trigger> split(const Trigger& common, const Cases& failing, const Cases& passing,
                           std::size_t most) {
  const std::optional<Condition> divide = most > 1 ? best_split(failing, passing) : std::nullopt;
  if (!divide) return {};
  const Cases others = where(failing, *divide, false);
  const Cases passing_others = where(passing, *divide, false);
  const auto own_trigger = [&](const Cases& group, Cases beside) {
    Trigger trigger = common;
    add_shared(trigger, group, beside, false);
    return trigger;
  };
  const Trigger first = own_trigger(where(failing, *divide), passing);
  std::vector<Trigger> rest = split(common, others, passing_others, most - 1);
  if (rest.empty()) rest = {own_trigger(others, passing_others)};
  const std::size_t before = common.conditions.size();
  if (first.conditions.size() == before || rest.front().conditions.size() == before) return {};
  rest.insert(rest.begin(), first);
  return rest;
}

}  // namespace

Facts facts_of(const Case& test_case, const Sizes& sizes) {
  const Operation& operation = find_operation(test_case.op);
  const Setup& setup = test_case.setup;
  Facts facts{sizes.named, {}};
  facts.numbers.insert(
      {{"elements", test_case.input_elements()}, {"calls", setup.calls}, {"row_padding", setup.row_padding}});
  const auto state = [&](std::string_view subject, auto value) {
    facts.statements.insert(fmt::format("{} is {}", subject, value));
  };
  for (const AttributeSpec& spec : operation.attributes()) {
    const auto stated = test_case.attrs.find(spec.name);
    const std::optional<AttributeValue> value =
        stated != test_case.attrs.end() ? stated->second : spec.default_value;
    if (!value) continue;
    if (const auto* flag = std::get_if<bool>(&*value)) state(spec.name, *flag);
    if (const auto* choice = std::get_if<std::string>(&*value)) state(spec.name, *choice);
    if (const auto* dtype = std::get_if<DType>(&*value)) state(spec.name, name_of(*dtype));
  }
  if (operation.signature() == nullptr) state("dtype", name_of(operation.data_dtype(outline_of(test_case))));
  if (const auto* cooked = std::get_if<CookedTensor>(&test_case.inputs.front());
      cooked != nullptr && !cooked->recipe.placement)
    state("the data", name_of(cooked->recipe.kind));
  if (test_case.rejected) state("the input", "bad");
  for (const auto& [side, layouts, offsets] :
       {std::tuple("input", &setup.input_layouts, &setup.input_misalignment),
        std::tuple("output", &setup.output_layouts, &setup.output_misalignment)}) {
    if (std::ranges::any_of(*offsets, [](std::int64_t offset) { return offset != 0; }))
      state(fmt::format("an {}", side), "misaligned");
    for (std::size_t i = 0; i < layouts->size(); ++i) {
      if ((*layouts)[i] == Layout::Dense) continue;
      state(fmt::format("{} {}", side, i), name_of((*layouts)[i]));
      state(fmt::format("{} {}", side, i), "not dense");
    }
  }
  return facts;
}

bool Condition::holds(const Facts& facts) const {
  if (test == Test::Stated) return facts.statements.contains(subject);
  const auto found = facts.numbers.find(subject);
  if (found == facts.numbers.end()) return false;
  if (test == Test::Above || test == Test::AtMost) return (found->second > number) == (test == Test::Above);
  if (test == Test::Equal) return found->second == number;
  return (found->second % number == 0) == (test == Test::Multiple);
}

std::string Condition::text() const {
  if (test == Test::Stated) return subject;
  if (test == Test::Above || test == Test::AtMost || test == Test::Equal)
    return fmt::format("{} {} {}", subject,
                       test == Test::Above   ? ">"
                       : test == Test::Equal ? "=="
                                             : "<=",
                       number);
  return fmt::format("{} % {} {} 0", subject, number, test == Test::Multiple ? "==" : "!=");
}

bool Trigger::holds(const Facts& facts) const {
  return std::ranges::all_of(conditions, [&](const Condition& condition) { return condition.holds(facts); });
}

std::string Trigger::text() const {
  std::vector<std::string> texts;
  std::ranges::transform(conditions, std::back_inserter(texts), &Condition::text);
  return texts.empty() ? "" : fmt::format("only where {}", fmt::join(texts, " and "));
}

std::vector<Trigger> find_triggers(const Cases& failing, const Cases& passing) {
  Trigger common;
  Cases beside = passing;
  // Empty cases pass for want of work, which would make any size look as if it must be no multiple.
  for (const auto& entry : failing.front()->numbers) {
    const Condition is_empty{Test::Equal, entry.first, 0};
    if (entry.first != "row_padding" && count(failing, is_empty) == 0)
      beside = where(beside, is_empty, false);
  }
  add_shared(common, failing, beside, true);
  const std::vector<Trigger> several = split(common, failing, beside, kMostTriggers);
  return several.empty() ? std::vector{common} : several;
}

}  // namespace lockstep::properties
