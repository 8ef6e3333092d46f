// Decides which configurations to time next, and on which shapes. It times nothing itself.
#pragma once

#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "benchmarks/search/surrogate.h"

namespace lockstep::benchmarks {

/// The time of what cannot run.
inline constexpr double kNever = std::numeric_limits<double>::max();

/// How many of so many configurations a search tries by default.
std::size_t usual_tries(std::size_t configurations);

/// Configurations and shapes go by their positions.
class Explorer {
 public:
  /// For each configuration, the shapes to time it on.
  using Batch = std::map<std::size_t, std::set<std::size_t>>;

  /// With as many `tries` as configurations, the search is exhaustive. Batches are larger if many `compilers`
  /// work at once.
  Explorer(const std::vector<std::string>& configurations, std::size_t shapes, std::size_t tries,
           std::size_t compilers = 0);

  /// It may also say beforehand what cannot run.
  void record(std::size_t configuration, std::size_t shape, double microseconds);
  /// For one that was wrong. It no longer counts as a try.
  void rule_out(std::size_t configuration);
  [[nodiscard]] bool is_ruled_out(std::size_t configuration) const {
    return ruled_out_.contains(configuration);
  }

  /// Empty once the tries are used up.
  Batch next_batch();

  /// kNever if none has a time there.
  [[nodiscard]] double best_time(std::size_t shape) const;
  /// Those that have a time, the best on all the shapes together first.
  [[nodiscard]] std::vector<std::size_t> ranking() const;
  /// A few, of which one is close to the best on each shape.
  [[nodiscard]] std::vector<std::size_t> finalists() const;
  [[nodiscard]] std::size_t tried() const { return tried_.size(); }

 private:
  [[nodiscard]] bool is_open(std::size_t configuration, std::size_t shape) const;
  [[nodiscard]] std::vector<std::size_t> untried() const;
  /// For each shape, the logarithm of each timed configuration's slowdown.
  [[nodiscard]] std::vector<Surrogate::Known> losses() const;
  [[nodiscard]] Batch on_all_shapes(const std::vector<std::size_t>& configurations) const;
  [[nodiscard]] Batch spread_out(std::size_t count) const;
  [[nodiscard]] Batch most_promising(std::size_t count);

  Surrogate surrogate_;
  std::size_t configurations_;
  std::size_t tries_;
  std::size_t batch_size_;
  std::vector<std::map<std::size_t, double>> times_;  ///< By shape, then by configuration.
  std::set<std::size_t> tried_;
  std::set<std::size_t> ruled_out_;
};

}  // namespace lockstep::benchmarks
