#include "properties/fuzz/unpromised.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/model/registry.h"
#include "harness/support/errors.h"
#include "properties/fuzz/budget.h"
#include "properties/fuzz/minimize.h"

namespace lockstep::properties {
namespace {

using namespace harness;

constexpr int kCases = 40;
constexpr std::uint64_t kMostDraws = 400;
constexpr std::int64_t kBriefElements = 640;
constexpr double kSeconds = 1.5;

/// The first new case on which it is wrong under the wider declaration.
std::optional<Case> first_wrong(Worker& worker, CaseSpace space, const std::string& wider, bool same_inputs,
                                const std::string& algorithm, std::uint64_t seed) {
  const Operation& operation = find_operation(space.op);
  Declaration promised = std::exchange(space.declaration, parse_declaration(operation, wider));
  promised.nan = promised.nan && (operation.signature() == nullptr || promised.asks_for_nan);
  space.max_elements = std::min(space.max_elements.value_or(kBriefElements), kBriefElements);
  const Budget budget(worker, kSeconds);
  int tried = 0;
  for (std::uint64_t index = 0; index < kMostDraws && tried < kCases && !budget.is_spent(); ++index) {
    Case test_case = generate_case(space, seed, index);
    test_case.setup.algorithm = algorithm;
    test_case.setup.calls = 1;
    if (test_case.input_elements() == 0 ||
        (!same_inputs && !promised.exclusion(operation, operation.load(test_case), test_case.setup)))
      continue;
    ++tried;
    const std::optional<Finding> finding = worker.check(test_case, wider).finding;
    if (finding && (finding->fault == Fault::WrongResult || is_memory_error(finding->fault)))
      return test_case;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Weakness> find_weaknesses(Worker& worker, const CaseSpace& space, const std::string& declaration,
                                      const std::string& algorithm, std::uint64_t seed) {
  const std::map<std::string, std::string> nouns{
      {"nan", "NaN"}, {"layouts", "strided arrays"}, {"alignment", "misaligned arrays"}};
  const Impatience impatience(worker, 0.2);
  std::vector<Weakness> weaknesses;
  for (const auto& [key, value] : space.declaration.also_try) {
    const std::string wider = amend_declaration(declaration, fmt::format(R"({{"{}":{}}})", key, value));
    try {
      const std::optional<Case> wrong = first_wrong(worker, space, wider, key == "ties", algorithm, seed);
      if (!wrong) continue;
      Weakness& found =
          weaknesses.emplace_back(Weakness{nouns.contains(key) ? nouns.at(key) : key, key, value});
      if (key != "dtypes") continue;
      found.what = name_of(find_operation(space.op).data_dtype(find_operation(space.op).load(*wrong)));
      found.value = fmt::format(R"("{}")", found.what);
    } catch (const BadInput&) {
      continue;  // Nor did a user's reference promise to cope.
    }
  }
  return weaknesses;
}

}  // namespace lockstep::properties
