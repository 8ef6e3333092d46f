#include "properties/fuzz/coverage.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/support/text.h"

namespace lockstep::properties {
namespace {

template <class Key>
std::string listed(const char* pattern, const std::map<Key, std::int64_t>& numbers) {
  std::vector<std::string> items;
  items.reserve(numbers.size());
  for (const auto& [key, number] : numbers) items.push_back(fmt::format(fmt::runtime(pattern), key, number));
  return fmt::format("{}", fmt::join(items, ", "));
}

}  // namespace

void Coverage::want(const std::string& size, std::int64_t value) {
  wanted_[size] = std::max(wanted_[size], value);
}

void Coverage::count(const harness::Case& test_case, const Sizes& sizes, const harness::Verdict& verdict) {
  if (verdict.algorithms_run.empty()) return;
  ++cases_;
  bad_inputs_ += test_case.rejected ? 1 : 0;
  for (const std::string& algorithm : verdict.algorithms_run) ++by_algorithm_[harness::printable(algorithm)];
  ++by_dtype_[std::string(name_of(verdict.dtype))];
  const std::int64_t elements = test_case.input_elements();
  largest_ = std::max(largest_, elements);
  std::int64_t bound = elements == 0 ? 0 : 16;
  while (bound < elements) bound *= 16;
  ++by_size_[bound];
  if (test_case.rejected) return;
  for (const auto& [name, size] : sizes.named) reached_[name] = std::max(reached_[name], size);
}

std::string Coverage::shortfall(double share) const {
  std::vector<std::string> missed;
  for (const auto& [name, wanted] : wanted_) {
    const std::int64_t reached = name == "elements"        ? largest_
                                 : reached_.contains(name) ? reached_.at(name)
                                                           : 0;
    if (static_cast<double>(reached) < share * static_cast<double>(wanted))
      missed.push_back(fmt::format("{} = {} (only {})", name, wanted, reached));
  }
  return fmt::format("{}", fmt::join(missed, ", "));
}

std::string Coverage::summary() const {
  std::string text =
      fmt::format("{} cases of up to {} elements, {} of them bad input", cases_, largest_, bad_inputs_);
  const auto add = [&](const char* label, const std::string& items) {
    if (!items.empty()) text += fmt::format("\n  {:<11} {}", label, items);
  };
  add("algorithms:", listed("{} ({})", by_algorithm_));
  add("dtypes:", listed("{} ({})", by_dtype_));
  add("elements:", listed("<={} ({})", by_size_));
  add("sizes:", listed("{} <= {}", reached_));
  add("unreached:", shortfall(1));
  add("left out:", listed("{} ({})", left_out_));
  return text;
}

}  // namespace lockstep::properties
