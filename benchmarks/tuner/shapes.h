// What the tuner learns from: for each shape, the time that each algorithm loses to the best.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "benchmarks/measurement.h"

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

struct TuningData {
  std::string op;
  std::vector<std::string> algorithms;
  /// These were wrong, crashed or hung on some shape, and are not among the algorithms.
  std::vector<std::string> distrusted;
  std::vector<TunedShape> shapes;
};

/// As a policy sees them, unscaled. Throws BadInput.
std::vector<std::int64_t> workload_features(const Workload& workload);

/// One entry for each operation on which `implementation` has shapes that were tried with two algorithms or
/// more. Workloads that override a threshold are left out. Throws BadInput.
std::vector<TuningData> tuning_data(const std::vector<Measurement>& rows, const std::string& implementation);

}  // namespace lockstep::benchmarks
