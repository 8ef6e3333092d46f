#include "properties/fuzz/advice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/model/registry.h"
#include "harness/support/errors.h"

namespace lockstep::properties {
namespace {

using namespace harness;
using Changes = std::vector<std::string>;

constexpr const char* kZeroed = R"("zeroed_workspace":true)";

std::string as_declaration(const Changes& changes) {
  return fmt::format("{{{}}}", fmt::join(changes, ","));
}

/// Those of the changes that the operation has a key for.
Changes applicable(const Operation& operation, Changes changes) {
  std::erase_if(changes, [&](const std::string& change) {
    try {
      parse_declaration(operation, as_declaration({change}));
      return false;
    } catch (const BadInput&) {
      return true;
    }
  });
  return changes;
}

}  // namespace

std::string advise(Worker& worker, const Case& failing, const Finding& finding,
                   const std::string& declaration) {
  const Operation& operation = find_operation(failing.op);
  const auto amended = [&](const Changes& changes) {
    return amend_declaration(declaration, as_declaration(changes));
  };
  const auto passes = [&](const Changes& changes) {
    return worker.check(failing, amended(changes)).passed();
  };
  // A case may pass for reasons of its own, so the changes must make the difference each time.
  const auto passing = [&](const Changes& changes) -> std::string {
    for (const bool changed : {true, false, false, true, true, false}) {
      if (passes(changed ? changes : Changes{}) != changed) return {};
    }
    return "it would pass with the declaration " + as_declaration(changes);
  };

  // Each try of a hang would cost its whole time limit.
  const bool may_be_stale =
      finding.fault != Fault::Hang && worker.check(failing, amended({kZeroed})).has_workspace;
  Changes singles = may_be_stale ? Changes{kZeroed} : Changes{};
  if (finding.fault == Fault::NotCapturable) singles = {R"("synchronizes":true)"};
  if (finding.fault == Fault::NotConcurrent) singles = {R"("concurrent":false)"};
  if (finding.fault == Fault::WrongResult) {
    singles.insert(singles.end(),
                   {R"("nan_order":"bits")", R"("zero_order":"bits")", R"("ties":"higher")",
                    R"("ties":"any")", R"("order":"index")", R"("order":"any")", R"("exact_bits":false)",
                    R"("spare_slots":"index")", R"("spare_slots":"any")", R"("index_origin":"data")",
                    R"("returns":"indices")", R"("returns":"values")"});
    if (worker.device().backend == LOCKSTEP_BACKEND_CUDA) singles.emplace_back(R"("uses_stream":false)");
  }
  for (const std::string& change : applicable(operation, singles)) {
    if (passes({change})) return passing({change});
  }

  // Loosen everything at once, and then take back what is not needed.
  Changes together = applicable(
      operation, {R"("ties":"any")", R"("order":"any")", R"("exact_bits":false)", R"("spare_slots":"any")"});
  if (finding.fault == Fault::WrongResult && !together.empty() && passes(together)) {
    for (const std::string& change : Changes(together)) {
      Changes fewer = together;
      std::erase(fewer, change);
      if (passes(fewer)) together = fewer;
    }
    return passing(together);
  }

  const Problem problem = operation.load(failing);
  Changes excluding =
      applicable(operation, {R"("rejects_bad_input":false)", R"("nan":false)", R"("infinity":false)",
                             R"("row_stride":false)", R"("alignment":16)", R"("segments":"packed")"});
  std::erase_if(excluding, [&](const std::string& change) {
    return !parse_declaration(operation, amended({change})).exclusion(operation, problem, failing.setup);
  });
  // A declared operation has no promises but its user's own.
  if (operation.signature() != nullptr)
    return excluding.empty()
               ? ""
               : fmt::format("declaring {} would leave this input out", fmt::join(excluding, " or "));
  if (excluding.empty()) return "no looser promise would pass it";
  return fmt::format("no looser promise would pass it; declaring {} would leave this input out",
                     fmt::join(excluding, " or "));
}

}  // namespace lockstep::properties
