// What a run of the fuzzer reached, and what it did not.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/check/verdict.h"
#include "properties/outline.h"

namespace lockstep::properties {

/// For one operation.
class Coverage {
 public:
  /// A size that the user named, or "elements".
  void want(const std::string& size, std::int64_t value);
  void count(const harness::Case& test_case, const Sizes& sizes, const harness::Verdict& verdict);
  /// A case that was not checked, though the implementation takes it.
  void leave_out(const std::string& reason) { ++left_out_[reason]; }

  [[nodiscard]] std::int64_t cases() const { return cases_; }
  [[nodiscard]] std::string summary() const;
  /// The wanted sizes of which less than this share was reached, in words. Empty if there are none.
  [[nodiscard]] std::string shortfall(double share) const;

 private:
  std::int64_t cases_ = 0;
  std::int64_t bad_inputs_ = 0;
  std::int64_t largest_ = 0;
  std::map<std::string, std::int64_t> by_algorithm_;
  std::map<std::string, std::int64_t> by_dtype_;
  std::map<std::int64_t, std::int64_t> by_size_;
  std::map<std::string, std::int64_t> left_out_;
  std::map<std::string, std::int64_t> wanted_;
  std::map<std::string, std::int64_t> reached_;
};

}  // namespace lockstep::properties
