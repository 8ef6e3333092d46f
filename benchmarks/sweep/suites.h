// The built-in lists of workloads.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "benchmarks/workload.h"
#include "harness/backend/backend.h"

namespace lockstep::benchmarks {

/// What a suite is sized for. The emulator gets small sizes.
struct SuiteContext {
  harness::DeviceInfo device;
  std::uint64_t seed = 0;

  [[nodiscard]] bool emulated() const { return device.backend == LOCKSTEP_BACKEND_HOST; }
};

struct Suite {
  std::string name;
  std::string default_algorithm;
  bool homes_in;  ///< Whether more points are measured where one algorithm overtakes another.
  std::vector<Workload> (*list)(const SuiteContext& context);

  /// The list with each name once, and marked with the suite.
  [[nodiscard]] std::vector<Workload> workloads(const SuiteContext& context) const;
};

const std::vector<Suite>& suites();

std::vector<Workload> sizes_suite(const SuiteContext& context);
std::vector<Workload> shared_memory_suite(const SuiteContext& context);
std::vector<Workload> crossover_suite(const SuiteContext& context);
std::vector<Workload> random_suite(const SuiteContext& context);

/// Any number of shapes for one operation, scattered as the suite random scatters them.
std::vector<Workload> random_workloads(const SuiteContext& context, const std::string& op, std::size_t count);

}  // namespace lockstep::benchmarks
