// The built-in lists of workloads.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/backend/backend.h"
#include "harness/model/workload.h"

namespace lockstep::benchmarks {

using harness::Workload;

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
/// Sizes on each side of 16 KiB, 48 KB and the card's own limit, in shared memory and in global memory.
std::vector<Workload> shared_memory_suite(const SuiteContext& context);
/// The coarse lines from which a sweep homes in on where the two fastest kernels change places.
std::vector<Workload> crossover_suite(const SuiteContext& context);
std::vector<Workload> random_suite(const SuiteContext& context);

/// Any number of shapes for one operation, scattered as the suite random scatters them.
std::vector<Workload> random_workloads(const SuiteContext& context, const std::string& op, std::size_t count);

}  // namespace lockstep::benchmarks
