// What a run of the fuzzer reached.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>

#include "harness/check/verdict.h"
#include "harness/model/case.h"
#include "harness/support/text.h"

namespace lockstep::properties {

/// For one operation.
class Coverage {
 public:
  void count(const harness::Case& test_case, const harness::Verdict& verdict) {
    if (verdict.algorithms_run.empty()) return;
    ++cases_;
    bad_inputs_ += test_case.rejected ? 1 : 0;
    for (const std::string& algorithm : verdict.algorithms_run)
      ++by_algorithm_[harness::printable(algorithm)];
    ++by_dtype_[std::string(name_of(verdict.dtype))];
    const std::int64_t elements = test_case.input_elements();
    largest_ = std::max(largest_, elements);
    std::int64_t bound = elements == 0 ? 0 : 16;
    while (bound < elements) bound *= 16;
    ++by_size_[bound];
  }

  [[nodiscard]] std::int64_t cases() const { return cases_; }

  [[nodiscard]] std::string summary() const {
    return fmt::format(
        "{} cases of up to {} elements, {} of them bad input\n  algorithms: {}\n  dtypes:     {}\n  "
        "elements:   {}",
        cases_, largest_, bad_inputs_, listed("", by_algorithm_), listed("", by_dtype_),
        listed("<=", by_size_));
  }

 private:
  template <class Key>
  static std::string listed(const char* prefix, const std::map<Key, std::int64_t>& counts) {
    std::string text;
    for (const auto& [key, count] : counts)
      text += fmt::format("{}{}{} ({})", text.empty() ? "" : ", ", prefix, key, count);
    return text;
  }

  std::int64_t cases_ = 0;
  std::int64_t bad_inputs_ = 0;
  std::int64_t largest_ = 0;
  std::map<std::string, std::int64_t> by_algorithm_;
  std::map<std::string, std::int64_t> by_dtype_;
  std::map<std::int64_t, std::int64_t> by_size_;
};

}  // namespace lockstep::properties
