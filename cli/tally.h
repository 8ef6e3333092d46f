// How a run of cases ends: its counts, warnings, JUnit file and exit status.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cli/junit.h"
#include "cli/options.h"

namespace lockstep::cli {

struct Counts {
  std::int64_t passed = 0;
  std::int64_t passed_with_work = 0;
  std::int64_t failed = 0;
  std::int64_t unsupported = 0;
  std::string first_limit;  ///< Why the first of those was unsupported.

  void add(const Verdict& verdict);
  /// Whether every case that could have shown a wrong result was left out.
  [[nodiscard]] bool is_inconclusive() const {
    return failed == 0 && passed_with_work == 0 && (passed == 0 || unsupported > 0);
  }
  [[nodiscard]] std::string describe_unsupported() const;
};

struct Tally {
  JunitReport junit;
  Counts all = {};
  std::map<std::string, Counts> by_op = {};

  void count(const std::string& op, const Verdict& verdict) {
    all.add(verdict);
    by_op[op].add(verdict);
  }
};

/// Starts a worker, lets `check` count its cases, and prints the last lines. However that ends, the JUnit
/// file tells of this run. `inputs` are files that it must not replace.
ExitStatus run_tallied(const CommonOptions& common, const std::string& suite, std::vector<std::string> inputs,
                       const std::function<void(Worker&, Tally&)>& check);

}  // namespace lockstep::cli
