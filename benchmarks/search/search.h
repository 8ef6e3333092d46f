// Finds, among many configurations of one operation, a few right ones of which each shape has a fast one.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "benchmarks/search/compilers.h"
#include "benchmarks/search/explorer.h"

namespace lockstep::benchmarks {

/// Why a configuration must not be chosen.
struct Objection {
  std::string cause;
  std::optional<harness::Case> failing_case = {};  ///< Without one, nothing is known to be wrong.
};

struct SearchPlan {
  std::vector<std::string> configurations;  ///< Of the worker's first implementation.
  std::vector<Workload> workloads;
  std::size_t tries;
  std::int64_t rounds;
  std::function<std::optional<Objection>(const std::string& configuration)> fuzz;
  std::function<void(const Measurement&)> log;  ///< Gets every row.
  std::function<void(const std::string&)> say;  ///< Gets lines of progress.
};

class Search {
 public:
  /// Throws BadInput if a workload cannot be planned.
  Search(harness::Worker& worker, Compilers& compilers, SearchPlan plan);

  /// Returns the finalists' rows on every workload, and one row for each configuration that was wrong.
  std::vector<Measurement> run();

 private:
  void explore();
  void compile(const Explorer::Batch& batch);
  /// Rules the configuration out if it is wrong there.
  Measurement time(std::size_t configuration, std::size_t shape, const Effort& effort);
  /// Fuzzes it, and verifies it on every shape. Returns whether it passed.
  bool prove(std::size_t configuration);
  /// Configurations share their bugs, so each gets the cases that others failed.
  void replay(std::size_t configuration, std::span<const harness::Case> cases);
  void rule_out(std::size_t configuration, RowStatus status, const std::string& cause);
  [[nodiscard]] std::string needs_of(std::size_t configuration) const;

  harness::Worker* worker_;
  Compilers* compilers_;
  SearchPlan plan_;
  Explorer explorer_;
  /// For each workload, a row of its plan. The smallest come first, so that wrong code costs little.
  std::vector<Measurement> shapes_;
  std::vector<harness::Case> failing_cases_;
  std::vector<Measurement> failures_;
  std::map<std::size_t, std::vector<Measurement>> proven_;  ///< With its row on each shape.
  std::size_t timings_ = 0;
};

}  // namespace lockstep::benchmarks
