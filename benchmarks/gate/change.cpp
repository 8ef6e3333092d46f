// Welch's test on the logarithms of the rounds' times. Neither the two sides nor two rows need be equally
// noisy.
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
/// Rounds count as disturbed if the error is this many times smaller without them.
constexpr double kDisturbance = 2.5;

enum class Slowest { Kept, Dropped };

struct Side {
  double count = 0;
  double mean = 0;
  double variance = 0;

  Side(std::vector<double> times, Slowest slowest) {
    std::ranges::sort(times);
    const std::size_t dropped = slowest == Slowest::Dropped ? times.size() / 5 : 0;
    times.resize(times.size() - dropped);
    for (double& time : times) time = std::log(time);
    count = static_cast<double>(times.size());
    mean = std::reduce(times.begin(), times.end()) / count;
    for (const double time : times) variance += (time - mean) * (time - mean) / std::max(count - 1, 1.0);
    if (dropped > 0) variance *= 2;  // Rounds that were picked for agreeing understate the noise.
    variance = std::max(variance, kLeastDeviation * kLeastDeviation);
  }
};

/// Welch and Satterthwaite's, which are too many when a side with few rounds happens to look quiet.
double degrees_of_freedom(const Side& base, const Side& changed) {
  const double fewer = std::min(base.count, changed.count);
  if (fewer == 1) return 1;
  const double a = base.variance / base.count;
  const double b = changed.variance / changed.count;
  return std::min((a + b) * (a + b) / (a * a / (base.count - 1) + b * b / (changed.count - 1)),
                  2 * (fewer - 1));
}

/// A few rounds say little of their own noise, so a side that looks quieter than most of its file is not
/// quite believed. Quiet neighbours must not make a noisy row look sure, though.
void raise_towards_typical(std::vector<Side>& sides) {
  std::vector<double> variances;
  for (const Side& side : sides) {
    if (side.count > 1) variances.push_back(side.variance);
  }
  const double typical = variances.empty() ? 0 : median(variances);
  for (Side& side : sides) side.variance = std::max(side.variance, std::midpoint(side.variance, typical));
}

std::vector<Change> estimate(const std::vector<Rounds>& rows, Slowest slowest) {
  std::vector<Side> before;
  std::vector<Side> after;
  std::vector<Change> changes;
  for (const Rounds& rounds : rows) {
    Side& base = before.emplace_back(rounds.base_us, slowest);
    Side& changed = after.emplace_back(rounds.new_us, slowest);
    if (base.count == 1) base.variance = changed.variance;
    if (changed.count == 1) changed.variance = base.variance;
    changes.push_back({changed.mean - base.mean, 0, degrees_of_freedom(base, changed)});
  }
  raise_towards_typical(before);
  raise_towards_typical(after);
  for (std::size_t i = 0; i < rows.size(); ++i)
    changes[i].standard_error =
        std::sqrt(before[i].variance / before[i].count + after[i].variance / after[i].count);
  return changes;
}

}  // namespace

double Change::margin(double chance) const {
  return standard_error * quantile(complement(boost::math::students_t(degrees_of_freedom), chance));
}

std::vector<std::optional<Change>> estimate_changes(const std::vector<Rounds>& rows) {
  const std::vector<Change> whole = estimate(rows, Slowest::Kept);
  const std::vector<Change> calm = estimate(rows, Slowest::Dropped);
  std::vector<std::optional<Change>> changes(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].base_us.size() + rows[i].new_us.size() > 2)
      changes[i] = kDisturbance * calm[i].standard_error < whole[i].standard_error ? calm[i] : whole[i];
  }
  return changes;
}

}  // namespace lockstep::benchmarks
