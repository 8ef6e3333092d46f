// Sorts the failures of a run by kind, symptom and trigger, so that one bug does not hide the next.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "properties/fuzz/minimize.h"
#include "properties/fuzz/triggers.h"

namespace lockstep::properties {

/// The first line of a finding without its numbers.
std::string symptom_of(const harness::Finding& finding);

struct FailureGroup {
  std::string symptom;
  Trigger trigger;
  std::int64_t count = 0;
  /// Its smallest, with its number in the run. Its name is the kind.
  Failure example = {};
  std::uint64_t index = 0;
  bool has_first = false;  ///< Whether the first failure of the kind is among them.
};

/// A kind is an operation, an algorithm and a fault.
struct FailureKind {
  std::int64_t count = 0;
  std::vector<FailureGroup>
      groups;  ///< The largest first. They hold a sample, if the failures are very many.
};

class FailureLog {
 public:
  void add_pass(const harness::Case& test_case, const Sizes& sizes, const harness::Verdict& verdict);
  /// The case's name is its kind. Returns whether it is the first of that.
  bool add_failure(const Failure& failure, const Sizes& sizes, std::uint64_t index);

  [[nodiscard]] bool is_empty() const { return failures_.empty(); }
  [[nodiscard]] std::map<std::string, FailureKind> kinds() const;

 private:
  struct Pass {
    Facts facts;
    std::vector<std::string> algorithms;
  };
  struct Failed {
    Facts facts;
    Failure failure;
    std::uint64_t index;
  };

  [[nodiscard]] std::vector<FailureGroup> groups_of(const std::vector<Failed>& all) const;

  std::map<std::string, std::vector<Pass>> passes_;      ///< By operation.
  std::map<std::string, std::vector<Failed>> failures_;  ///< By kind.
  std::map<std::string, std::int64_t> counts_;           ///< By kind.
};

}  // namespace lockstep::properties
