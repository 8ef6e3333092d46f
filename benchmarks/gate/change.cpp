// Yuen's test on the logarithms of the rounds' times: trimmed means, so that one disturbed round in five does
// no harm.
#include "benchmarks/gate/change.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

#include "benchmarks/timing.h"

namespace lockstep::benchmarks {
namespace {

/// Rounds that agree better than this do so by the timer's resolution.
constexpr double kLeastDeviation = 0.002;
/// A few rounds say little of their own noise, so the other rows lend up to this many degrees of freedom.
constexpr double kMaxBorrowedFreedom = 4;

struct Side {
  double mean = 0;
  double kept = 0;
  double squares = 0;  ///< About the mean, with the trimmed rounds set to the nearest kept ones.

  explicit Side(std::vector<double> times) {
    for (double& time : times) time = std::log(time);
    std::ranges::sort(times);
    const std::ptrdiff_t trimmed = std::ssize(times) / 5;
    const auto first = times.begin() + trimmed;
    const auto end = times.end() - trimmed;
    kept = static_cast<double>(end - first);
    mean = std::reduce(first, end) / kept;
    std::fill(times.begin(), first, *first);
    std::fill(end, times.end(), *(end - 1));
    const double centre = std::reduce(times.begin(), times.end()) / static_cast<double>(times.size());
    for (const double time : times) squares += (time - centre) * (time - centre);
  }
};

struct Pair {
  Side base;
  Side changed;

  [[nodiscard]] double freedom() const { return base.kept + changed.kept - 2; }
  [[nodiscard]] double variance() const { return (base.squares + changed.squares) / freedom(); }
};

}  // namespace

double Change::margin(double chance) const {
  return standard_error * quantile(complement(boost::math::students_t(degrees_of_freedom), chance));
}

std::vector<std::optional<Change>> estimate_changes(const std::vector<Rounds>& rows) {
  std::vector<Pair> pairs;
  std::vector<double> variances;
  for (const Rounds& rounds : rows) {
    const Pair& pair = pairs.emplace_back(Pair{Side(rounds.base_us), Side(rounds.new_us)});
    if (pair.freedom() > 0) variances.push_back(pair.variance());
  }
  std::vector<std::optional<Change>> changes(rows.size());
  if (variances.empty()) return changes;

  const double typical = median(variances);
  const double borrowed = std::min(kMaxBorrowedFreedom, static_cast<double>(variances.size() - 1));
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Pair& pair = pairs[i];
    if (pair.freedom() == 0) continue;
    const double freedom = pair.freedom() + borrowed;
    const double blended = (pair.freedom() * pair.variance() + borrowed * typical) / freedom;
    // Quiet neighbours must not make a noisy row look sure.
    const double variance = std::max({pair.variance(), blended, kLeastDeviation * kLeastDeviation});
    changes[i] = {pair.changed.mean - pair.base.mean,
                  std::sqrt(variance * (1 / pair.base.kept + 1 / pair.changed.kept)), freedom};
  }
  return changes;
}

}  // namespace lockstep::benchmarks
