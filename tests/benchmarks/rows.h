// Benchmark rows with made-up times.
#pragma once

#include <string>

#include "benchmarks/measurement.h"
#include "benchmarks/sweep/line.h"

namespace lockstep::benchmarks {

/// A time of 0 makes the row unsupported.
inline Measurement topk_row(const std::string& params, const std::string& algorithm, double microseconds,
                            std::int64_t round = 0) {
  Measurement row;
  row.workload = make_workload("topk", "float32", params);
  row.implementation = "lockstep";
  row.algorithm = row.chosen = algorithm;
  row.device = "a card";
  row.round = round;
  row.status = microseconds > 0 ? RowStatus::Ok : RowStatus::Unsupported;
  row.timing = {31, microseconds, microseconds, microseconds};
  return row;
}

}  // namespace lockstep::benchmarks
