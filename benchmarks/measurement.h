// One row of a benchmark CSV. docs/formats.md defines the columns.
#pragma once

#include <lockstep/names.h>

#include <array>
#include <string>

#include "benchmarks/timing.h"
#include "benchmarks/workload.h"

namespace lockstep::benchmarks {

enum class RowStatus { Ok, Wrong, Unsupported, Error };

struct Measurement {
  Workload workload;
  std::string implementation;
  std::string algorithm;
  std::string chosen;
  std::int64_t round = 0;
  RowStatus status = RowStatus::Error;
  std::string message;  ///< The cause of any status but Ok.
  /// Whether the tested code is to blame for a status of Wrong or Error.
  bool is_finding = false;
  Timing timing;
  double floor_us = 0;
  std::int64_t bytes = 0;
  std::int64_t workspace_bytes = 0;
};

std::string csv_header();
std::string csv_row(const Measurement& row, const harness::DeviceInfo& device);

}  // namespace lockstep::benchmarks

template <>
struct lockstep::Names<lockstep::benchmarks::RowStatus> {
  static constexpr std::array kAll{"ok", "wrong", "unsupported", "error"};
};
