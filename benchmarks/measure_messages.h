// What the two sides of measuring send each other, and how either records a finding.
#pragma once

#include <fmt/format.h>

#include "benchmarks/measure.h"
#include "harness/worker/messages.h"

namespace lockstep::harness {
LOCKSTEP_JSON_MEMBERS(Workload, name, op, dtype, params, clock, files)
}

namespace lockstep::benchmarks {

using harness::Json;

LOCKSTEP_JSON_MEMBERS(Turn, implementation, algorithm, by_wall_too)
LOCKSTEP_JSON_MEMBERS(Effort, max_samples, scrutiny, to_beat_us)
LOCKSTEP_JSON_MEMBERS(Timing, samples, median_us, p10_us, p90_us)
LOCKSTEP_JSON_MEMBERS(Measurement, chosen, status, message, timing, wall_us, floor_us, bytes, workspace_bytes,
                      shared_bytes)

inline void record(Measurement& row, const harness::Finding& finding) {
  using harness::Fault;
  const bool ran_to_its_end = finding.fault == Fault::WrongResult || finding.fault == Fault::StrayWrite ||
                              finding.fault == Fault::InputChanged;
  row.status = ran_to_its_end ? RowStatus::Wrong : RowStatus::Error;
  row.message = fmt::format("{}: {}", name_of(finding.fault), finding.detail);
}

}  // namespace lockstep::benchmarks
