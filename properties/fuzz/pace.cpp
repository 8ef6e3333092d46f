#include "properties/fuzz/pace.h"

#include <algorithm>
#include <cmath>

#include "harness/model/registry.h"

namespace lockstep::properties {
namespace {

constexpr double kLongestCase = 10;
constexpr double kSlowCase = 2;
/// From a sample that took longer, the time is expected to grow with the square of the size.
constexpr double kWary = 0.25;

std::vector<double> extents_of(const std::string& op, const Sizes& sizes) {
  // Below these, a call's time hardly depends on its work, or on one size. Each row may cost a whole block.
  constexpr double kLeastWork = 64;
  constexpr double kLeastSize = 8;
  std::vector<double> extents{std::max(sizes.work, kLeastWork)};
  for (const std::string& name : harness::find_operation(op).traits().sizes) {
    const auto size = sizes.named.find(name);
    extents.push_back(size == sizes.named.end() ? kLeastSize
                                                : std::max(static_cast<double>(size->second), kLeastSize));
  }
  return extents;
}

}  // namespace

Pace::Nearest Pace::nearest(const std::string& op, const Sizes& sizes) const {
  if (!samples_.contains(op)) return {};
  const Extents extents = extents_of(op, sizes);
  Nearest best{0, INFINITY};
  for (const auto& [magnitudes, sample] : samples_.at(op)) {
    double growth = 1;
    for (std::size_t i = 0; i < extents.size(); ++i)
      growth = std::max(growth, extents[i] / sample.extents[i]);
    if (std::pair(growth, sample.seconds) < std::pair(best.growth, best.seconds))
      best = {sample.seconds, growth};
  }
  return best;
}

bool Pace::affords(const std::string& op, const Sizes& sizes, bool is_large) const {
  if (!is_large && !is_slow_) return true;
  if (is_large && !has_credit()) return false;
  const auto [seconds, growth] = nearest(op, sizes);
  const double longest = is_large ? std::min(kLongestCase, run_seconds_ / 4) : kLongestCase;
  return seconds * growth * (seconds > kWary ? growth : 1) <= longest;
}

bool Pace::explains(const std::string& op, const Sizes& sizes, bool is_large, double seconds) const {
  const Nearest sample = nearest(op, sizes);
  return sample.growth > 1 && 4 * sample.seconds * sample.growth * (is_large ? sample.growth : 1) >= seconds;
}

double Pace::expected_seconds(const std::string& op, const Sizes& sizes) const {
  const Nearest sample = nearest(op, sizes);
  return sample.seconds * sample.growth;
}

void Pace::spend(double seconds, bool is_large) {
  credit_ += is_large ? -seconds : seconds / 3;
  is_slow_ = is_slow_ || (!is_large && seconds > kSlowCase);
}

void Pace::learn(const std::string& op, const Sizes& sizes, double seconds) {
  Sample sample{extents_of(op, sizes), seconds};
  std::vector<int> magnitudes;
  for (const double extent : sample.extents) magnitudes.push_back(std::ilogb(extent));
  Sample& kept = samples_[op].try_emplace(magnitudes, sample).first->second;
  if (seconds < kept.seconds) kept = std::move(sample);
}

}  // namespace lockstep::properties
