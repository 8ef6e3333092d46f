// Verifies, times and verifies again, inside a worker.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "benchmarks/measurement.h"
#include "harness/worker/server.h"

namespace lockstep::benchmarks {

/// The card that is planned for where there is none.
inline constexpr std::int64_t kH100Multiprocessors = 132;

/// What a worker needs to answer the requests of the functions below.
std::map<std::string, harness::Server::Handler> benchmark_handlers();

/// One implementation of the worker's, and one of its algorithms.
struct Turn {
  std::size_t implementation = 0;
  std::string algorithm;
  bool by_wall_too = false;  ///< Whether a row of the cold clock on a GPU also gets `wall_us`.
};

/// With any but the first, the workload stays on the device for further requests.
enum class Scrutiny {
  Full,       ///< It verifies before and after timing, and looks for the tricks of audit.h.
  Searching,  ///< It verifies after timing, and only a time under `to_beat_us`.
  Compiling,  ///< It makes one call, and neither times nor verifies it.
};

struct Effort {
  std::int64_t max_samples = kDefaultSamples;
  Scrutiny scrutiny = Scrutiny::Full;
  double to_beat_us = std::numeric_limits<double>::max();  ///< Finite, since it travels as JSON.
};

/// The turns that `algorithm` makes of a workload. It is a name, "all", or empty for "auto" where an
/// implementation has that and otherwise all. The baseline takes all its turns.
std::vector<Turn> turns_for(const harness::Worker& worker, const Workload& workload,
                            const std::string& algorithm);

/// Reports a row for each turn, whatever becomes of the worker. The caller fills in the round and the origin.
void measure(harness::Worker& worker, const Workload& workload, const std::vector<Turn>& turns,
             const Effort& effort, const std::function<void(Measurement)>& report);

/// The same, but with no times: calls are planned and not made, so any size is quick. `multiprocessors`
/// overrides the device's count unless it is 0.
void plan(harness::Worker& worker, const Workload& workload, const std::vector<Turn>& turns,
          std::int64_t multiprocessors, const std::function<void(Measurement)>& report);

}  // namespace lockstep::benchmarks
