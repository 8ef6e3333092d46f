// The ways to run a failing case again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "properties/fuzz/minimize.h"

namespace lockstep::properties {

using Jobs = std::vector<harness::Worker::Job>;

struct Frequency {
  std::int64_t failures = 0;
  std::int64_t runs = 0;

  /// The number of runs in which this many failures are to be expected.
  [[nodiscard]] std::int64_t runs_for(std::int64_t expected) const {
    return failures == 0 ? runs : (expected * runs + failures - 1) / failures;
  }
};

/// Only findings that may be the original's count.
class Replayer {
 public:
  enum class Recurrence { Unreliable, InANewProcess, Always };

  Replayer(harness::Worker& worker, std::string declaration, harness::Fault original)
      : worker_(&worker), declaration_(std::move(declaration)), original_(original) {}

  /// In the worker as it is, until it fails or has run so many times.
  [[nodiscard]] std::optional<harness::Finding> run(const harness::Case& test_case,
                                                    std::int64_t times = 1) const;
  /// In a new process, after the earlier jobs.
  [[nodiscard]] std::optional<harness::Finding> afresh(const Jobs& earlier,
                                                       const harness::Case& test_case) const;

  // These two give the failure the finding that a replay shows.
  Recurrence recurrence(const Jobs& earlier, Failure& failure) const;
  Frequency frequency(Failure& failure) const;

 private:
  harness::Worker* worker_;
  std::string declaration_;
  harness::Fault original_;
};

}  // namespace lockstep::properties
