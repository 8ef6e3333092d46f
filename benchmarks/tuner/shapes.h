// What the tuner learns from: for each shape, the time that each algorithm loses to the best.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "benchmarks/measurement.h"
#include "harness/model/policy_file.h"

namespace lockstep::benchmarks {

/// The slowdown of an algorithm that has no time on a shape.
inline constexpr double kUnusable = std::numeric_limits<double>::infinity();

struct TunedShape {
  std::string workload;
  std::vector<std::int64_t> features;
  std::vector<double> slowdowns;  ///< Each algorithm's time over the best one's.
  /// The same for "auto" and "classic", where their choice is known.
  std::map<std::string, double> rule_slowdowns;
};

/// Stands for one more feature, which is 0 where `feature` is a multiple of `step`, and otherwise 1.
struct Divisor {
  std::size_t feature;
  std::int64_t step;

  bool operator==(const Divisor&) const = default;
};

/// Each has a min or a max, and no more.
using Needs = std::vector<harness::PolicyCondition>;

inline bool meets(const Needs& needs, std::span<const std::int64_t> features) {
  return std::ranges::all_of(needs, [&](const auto& need) { return need.holds(features); });
}

struct TuningData {
  std::string op;
  std::vector<std::string> algorithms;
  /// These were wrong, crashed or hung on some shape, and are not among the algorithms.
  std::vector<std::string> distrusted;
  std::vector<TunedShape> shapes;
  std::vector<Divisor> divisors = {};
  std::vector<Needs> needs = {};  ///< By algorithm.

  /// The operation's features, and then those of the divisors.
  [[nodiscard]] std::vector<std::int64_t> extended(std::vector<std::int64_t> features) const;
  /// A min or a max of an extended feature, in terms of the operation's own.
  [[nodiscard]] harness::PolicyCondition in_a_policy(const harness::PolicyCondition& condition) const;
  /// The same as C++ and Python.
  [[nodiscard]] std::string text_of(const harness::PolicyCondition& condition) const;
};

/// As a policy sees them, unscaled. Throws BadInput.
std::vector<std::int64_t> workload_features(const Workload& workload);

/// One entry for each operation on which `implementation` has shapes that were tried with two algorithms or
/// more. Workloads that override a threshold are left out. Throws BadInput.
std::vector<TuningData> tuning_data(const std::vector<Measurement>& rows, const std::string& implementation);

}  // namespace lockstep::benchmarks
