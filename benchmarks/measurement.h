// The rows of a benchmark CSV. docs/formats.md defines the columns.
#pragma once

#include <lockstep/names.h>

#include <array>
#include <istream>
#include <set>
#include <string>
#include <vector>

#include "benchmarks/timing.h"
#include "harness/model/workload.h"

namespace lockstep::benchmarks {

using harness::Clock;
using harness::Workload;

/// The implementation that runs a declared operation's reference, for others to be compared with.
inline constexpr const char* kBaselineName = "(reference)";
inline constexpr const char* kCompiledBaseline = "torch.compile";
/// The `suite` of the rows that a search ends with.
inline constexpr const char* kSearchSuite = "search";

enum class RowStatus { Ok, Wrong, Unsupported, Error };

struct Measurement {
  Workload workload;
  std::string implementation;
  std::string algorithm;
  std::string chosen;
  std::int64_t round = 0;
  RowStatus status = RowStatus::Error;
  std::string message;  ///< The cause of any status but Ok, or a doubt about the time.
  Timing timing;
  double wall_us = 0;  ///< Of a Python function on a GPU, beside its time on the cold clock.
  double floor_us = 0;
  std::int64_t bytes = 0;
  std::int64_t workspace_bytes = 0;
  std::int64_t shared_bytes = 0;
  std::string needs;  ///< The sizes that the algorithm can run, such as "cols<=4096 cols%4==0", where known.
  std::string device;
  std::string driver;
  std::string toolkit;
  std::string commit;
  std::string build;      ///< A digest of the tested code's file, and of any policy.
  std::string signature;  ///< The description of a declared operation, for tools that run without its code.

  /// The row that stands for a crash of the tested code as its process ended, after the row `last`.
  static Measurement at_exit(const Measurement& last, const std::string& cause);
  [[nodiscard]] bool is_at_exit() const;
  [[nodiscard]] bool is_baseline() const { return implementation == kBaselineName; }

  /// Whether the tested code was wrong, crashed or hung. Other errors are the workload's or the machine's.
  [[nodiscard]] bool is_finding() const;
  /// Whether the algorithm only chooses among others, as "auto" does.
  [[nodiscard]] bool is_rule() const;
  /// The algorithm, behind its implementation unless that is ours.
  [[nodiscard]] std::string label() const;
  /// The same for all rounds of one workload, clock, implementation and algorithm.
  [[nodiscard]] std::string series_key() const;
};

/// With the header.
std::string csv_text(const std::vector<Measurement>& rows);
std::string csv_row(const Measurement& row);

/// The rows of any number of files. A row that repeats another exactly, as when a file is named twice, counts
/// once.
class Measurements {
 public:
  Measurements() = default;
  explicit Measurements(const std::vector<std::string>& paths);

  /// Throws BadInput that names the file, the line and the cause.
  void read(const std::istream& stream, const std::string& name);

  [[nodiscard]] const std::vector<Measurement>& rows() const { return rows_; }
  /// Columns that csv_row does not write, but for the row numbers that pandas and R add.
  [[nodiscard]] const std::set<std::string>& other_columns() const { return other_columns_; }

 private:
  std::vector<Measurement> rows_;
  std::set<std::string> seen_;
  std::set<std::string> other_columns_;
};

/// Each once, whatever its letter case.
std::vector<std::string> devices_of(const std::vector<Measurement>& rows);

}  // namespace lockstep::benchmarks

template <>
struct lockstep::Names<lockstep::benchmarks::RowStatus> {
  static constexpr std::array kAll{"ok", "wrong", "unsupported", "error"};
};
