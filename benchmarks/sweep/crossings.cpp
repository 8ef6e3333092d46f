#include "benchmarks/sweep/crossings.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace lockstep::benchmarks {
namespace {

/// Times closer than this are level, so that noise makes no crossings.
constexpr double kClearRatio = 1.03;
/// A gap between positions this close is not worth another measurement.
constexpr double kSmallGap = 1.1;

bool is_sort(const std::string& algorithm) {
  return algorithm.find("sort") != std::string::npos;
}

bool is_fastest(const std::string& algorithm, const std::map<std::string, double>& times) {
  return std::ranges::all_of(times, [&](const auto& other) { return times.at(algorithm) <= other.second; });
}

std::optional<std::int64_t> next_position(const LineTimes& times, std::int64_t low, std::int64_t high) {
  const bool has_point_between = times.upper_bound(low)->first < high;
  if (has_point_between || high - low < 2 ||
      static_cast<double>(high) <= kSmallGap * static_cast<double>(low))
    return std::nullopt;
  return std::clamp<std::int64_t>(
      std::llround(std::sqrt(static_cast<double>(low) * static_cast<double>(high))), low + 1, high - 1);
}

void add_crossings(const LineTimes& times, const std::string& a, const std::string& b,
                   std::vector<Crossing>& crossings) {
  const std::string* leader = nullptr;
  std::int64_t led_at = 0;
  for (const auto& [position, at] : times) {
    if (!at.contains(a) || !at.contains(b)) continue;
    if (std::max(at.at(a), at.at(b)) < kClearRatio * std::min(at.at(a), at.at(b))) continue;
    const std::string* faster = at.at(a) < at.at(b) ? &a : &b;
    if (leader != nullptr && leader != faster &&
        (is_sort(a) || is_sort(b) || (is_fastest(*leader, times.at(led_at)) && is_fastest(*faster, at)))) {
      crossings.push_back({*leader, *faster, led_at, position, next_position(times, led_at, position)});
    }
    leader = faster;
    led_at = position;
  }
}

}  // namespace

std::vector<Crossing> find_crossings(const LineTimes& times) {
  std::set<std::string> algorithms;
  for (const auto& point : times) {
    for (const auto& time : point.second) algorithms.insert(time.first);
  }
  std::vector<Crossing> crossings;
  for (auto a = algorithms.begin(); a != algorithms.end(); ++a) {
    for (auto b = std::next(a); b != algorithms.end(); ++b) add_crossings(times, *a, *b, crossings);
  }
  std::ranges::stable_sort(crossings, {}, &Crossing::low);
  return crossings;
}

}  // namespace lockstep::benchmarks
