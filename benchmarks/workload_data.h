// What a workload's inputs hold: generated data, or the user's own from .npy and safetensors files.
#pragma once

#include <string>
#include <vector>

#include "harness/model/workload.h"

namespace lockstep::benchmarks {

/// As read_workloads, with the columns `inputs` and `input.NAME`. The files' shapes fill in what `dtype` and
/// `params` leave out.
std::vector<harness::Workload> read_workloads_file(const std::string& path, harness::Clock clock);

class WorkloadData {
 public:
  /// Throws BadInput.
  explicit WorkloadData(const harness::Workload& workload);

  [[nodiscard]] const harness::Workload& workload() const { return workload_; }
  [[nodiscard]] const harness::Operation& operation() const { return *parsed_.operation; }
  [[nodiscard]] const harness::Setup& setup() const { return parsed_.setup; }
  [[nodiscard]] const harness::Problem& problem() const { return problem_; }

  /// Other data for the same buffers, and other again for each number from 1 on, as far as the operation
  /// allows.
  [[nodiscard]] harness::Problem other_problem(std::int64_t number) const;

 private:
  harness::Workload workload_;
  harness::ParsedWorkload parsed_;
  harness::Problem problem_;
};

}  // namespace lockstep::benchmarks
