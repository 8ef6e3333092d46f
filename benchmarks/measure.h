// Verifies, times and verifies again, inside a worker.
#pragma once

#include <functional>
#include <string>

#include "benchmarks/measurement.h"
#include "harness/worker/server.h"

namespace lockstep::benchmarks {

/// The key of the worker's request, and its handler.
inline constexpr const char* kMeasureRequest = "measure";
void serve_measure(harness::Server& server, const nlohmann::ordered_json& request);

/// Reports a row for each implementation, algorithm and round, whatever becomes of the worker. Algorithms
/// take turns within each round, so that drift hits them alike.
void measure(harness::Worker& worker, const Workload& workload, const std::string& algorithm,
             std::int64_t rounds, const std::function<void(const Measurement&)>& report);

}  // namespace lockstep::benchmarks
