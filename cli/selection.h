// The workloads that a command's options select, from the user's file or from a suite.
#pragma once

#include <string>
#include <vector>

#include "benchmarks/sweep/suites.h"
#include "cli/options.h"

namespace lockstep::cli {

class Selection {
 public:
  /// Reads the user's file, which may name operations that are known only once the worker has started.
  Selection(const CommonOptions& common, const WorkloadOptions& options, const Worker& worker);

  [[nodiscard]] bool is_users() const { return !options_->file.empty(); }
  [[nodiscard]] bool homes_in() const { return is_users() || suite_->homes_in; }
  [[nodiscard]] std::string algorithm() const {
    return common_->algorithm.empty() ? suite_->default_algorithm : common_->algorithm;
  }
  [[nodiscard]] std::vector<Workload> workloads(const DeviceInfo& device) const;

 private:
  const CommonOptions* common_;
  const WorkloadOptions* options_;
  const benchmarks::Suite* suite_;
  std::vector<Workload> listed_;
};

}  // namespace lockstep::cli
