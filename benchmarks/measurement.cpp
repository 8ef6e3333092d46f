#include "benchmarks/measurement.h"

#include <fmt/core.h>

#include "harness/support/csv.h"
#include "harness/support/version.h"

namespace lockstep::benchmarks {

std::string csv_header() {
  return harness::csv_line({"workload",        "op",     "dtype",  "params",   "implementation",
                            "algorithm",       "chosen", "device", "round",    "samples",
                            "median_us",       "p10_us", "p90_us", "floor_us", "bytes",
                            "workspace_bytes", "status", "commit", "driver",   "toolkit",
                            "message"});
}

std::string csv_row(const Measurement& row, const harness::DeviceInfo& device) {
  const auto time = [&](double microseconds) {
    return row.status == RowStatus::Ok ? fmt::format("{:.3f}", microseconds) : std::string();
  };
  return harness::csv_line({row.workload.name,
                            row.workload.op,
                            row.workload.dtype,
                            row.workload.params,
                            row.implementation,
                            row.algorithm,
                            row.chosen,
                            device.name,
                            std::to_string(row.round),
                            std::to_string(row.status == RowStatus::Ok ? row.timing.samples : 0),
                            time(row.timing.median_us),
                            time(row.timing.p10_us),
                            time(row.timing.p90_us),
                            time(row.floor_us),
                            std::to_string(row.bytes),
                            std::to_string(row.workspace_bytes),
                            std::string(name_of(row.status)),
                            harness::commit(),
                            device.driver,
                            device.toolkit,
                            row.message});
}

}  // namespace lockstep::benchmarks
