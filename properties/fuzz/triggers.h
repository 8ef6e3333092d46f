// Finds what failing cases share, and passing ones mostly lack.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "properties/outline.h"

namespace lockstep::properties {

/// What a trigger can speak of.
struct Facts {
  std::map<std::string, std::int64_t> numbers;
  std::set<std::string> statements;  ///< Such as "dtype is float16".
};

Facts facts_of(const harness::Case& test_case, const Sizes& sizes);

struct Condition {
  enum class Test { Above, AtMost, Equal, Multiple, NoMultiple, Stated };

  Test test;
  std::string subject;  ///< The name of a number, or a statement.
  std::int64_t number = 0;

  [[nodiscard]] bool holds(const Facts& facts) const;
  [[nodiscard]] std::string text() const;
};

/// All of its conditions hold. It is empty if nothing sets the failures apart.
struct Trigger {
  std::vector<Condition> conditions;

  [[nodiscard]] bool holds(const Facts& facts) const;
  /// Such as "only where cols > 4096 and dtype is float16".
  [[nodiscard]] std::string text() const;
};

/// One trigger, or several if the failures fall into groups that each have their own. A failure belongs to
/// the first that holds for it, and there is one. A condition is named only if chance would explain it less
/// than once in a hundred times.
std::vector<Trigger> find_triggers(const std::vector<const Facts*>& failing,
                                   const std::vector<const Facts*>& passing);

}  // namespace lockstep::properties
