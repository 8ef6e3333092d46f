#include "properties/fuzz/failure_log.h"

#include <algorithm>
#include <regex>

namespace lockstep::properties {
namespace {

using namespace harness;

// The first so many are kept.
constexpr std::size_t kMostPasses = 4000;
constexpr std::size_t kMostFailures = 2000;

}  // namespace

std::string symptom_of(const Finding& finding) {
  static const std::regex number(
      R"(\[[-0-9, ]*\]|-?\b(0x[0-9a-f]+|[0-9][0-9.]*(e[-+]?[0-9]+)?|nan|inf|true|false)\b( bytes?)?)");
  const std::string& detail = finding.detail;
  const std::size_t end = std::min({detail.find('\n'), detail.find(" ("), std::size_t{160}});
  return std::regex_replace(detail.substr(0, end), number, "#");
}

void FailureLog::add_pass(const Case& test_case, const Sizes& sizes, const Verdict& verdict) {
  std::vector<Pass>& passes = passes_[test_case.op];
  if (passes.size() < kMostPasses) passes.push_back({facts_of(test_case, sizes), verdict.algorithms_run});
}

bool FailureLog::add_failure(const Failure& failure, const Sizes& sizes, std::uint64_t index) {
  std::vector<Failed>& failures = failures_[failure.test_case.name];
  if (failures.size() < kMostFailures)
    failures.push_back({facts_of(failure.test_case, sizes), failure, index});
  return counts_[failure.test_case.name]++ == 0;
}

std::vector<FailureGroup> FailureLog::groups_of(const std::vector<Failed>& all) const {
  const auto& [first_case, first_finding] = all.front().failure;
  std::vector<const Facts*> passing;
  if (const auto passes = passes_.find(first_case.op); passes != passes_.end()) {
    for (const Pass& pass : passes->second) {
      if (std::ranges::count(pass.algorithms, first_finding.algorithm) > 0) passing.push_back(&pass.facts);
    }
  }
  std::map<std::string, std::vector<const Failed*>> by_symptom;
  for (const Failed& failed : all) by_symptom[symptom_of(failed.failure.finding)].push_back(&failed);

  std::vector<FailureGroup> groups;
  for (auto& [symptom, left] : by_symptom) {
    // Late calls of a series have other sizes than their case, so they count only if nothing else fails.
    const auto is_late = [](const Failed* failed) { return failed->failure.finding.call > 1; };
    if (!std::ranges::all_of(left, is_late)) std::erase_if(left, is_late);
    std::vector<const Facts*> failing;
    for (const Failed* failed : left) failing.push_back(&failed->facts);
    for (const Trigger& trigger : find_triggers(failing, passing)) {
      const auto members = std::ranges::stable_partition(
          left, [&](const Failed* failed) { return !trigger.holds(failed->facts); });
      if (members.empty()) continue;
      const Failed* smallest = std::ranges::min(
          members, {}, [](const Failed* failed) { return failed->facts.numbers.at("elements"); });
      groups.push_back({symptom, trigger, std::ssize(members), smallest->failure, smallest->index,
                        members.front() == &all.front()});
      left.erase(members.begin(), members.end());
    }
  }
  std::ranges::stable_sort(groups, std::ranges::greater(), &FailureGroup::count);
  return groups;
}

std::map<std::string, FailureKind> FailureLog::kinds() const {
  std::map<std::string, FailureKind> kinds;
  for (const auto& [kind, failures] : failures_) kinds[kind] = {counts_.at(kind), groups_of(failures)};
  return kinds;
}

}  // namespace lockstep::properties
