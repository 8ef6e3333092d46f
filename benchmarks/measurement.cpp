#include "benchmarks/measurement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/check/verdict.h"
#include "harness/support/csv.h"
#include "harness/support/errors.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

constexpr const char* kExitName = "(at exit)";

const std::vector<std::string>& columns() {
  static const std::vector<std::string> names{
      "workload", "op",       "dtype",     "params",          "implementation", "algorithm",
      "chosen",   "device",   "round",     "samples",         "median_us",      "p10_us",
      "p90_us",   "floor_us", "bytes",     "workspace_bytes", "status",         "commit",
      "driver",   "toolkit",  "message",   "shared_bytes",    "suite",          "axis",
      "clock",    "build",    "signature", "wall_us",         "needs"};
  return names;
}

/// As pandas and R name them when they first write them, and after reading them back.
bool holds_row_numbers(const std::string& column) {
  return column.empty() || column.starts_with("unnamed:") || column == "x" || column == "...1";
}

RowStatus parse_status(const std::string& text) {
  if (const auto status = from_name<RowStatus>(lower_case(text))) return *status;
  throw BadInput("status must be one of {}, not \"{}\"", fmt::join(Names<RowStatus>::kAll, ", "),
                 printable(text));
}

Measurement parse_row(const CsvRow& fields) {
  const auto integer = [&](const char* column) { return std::llround(fields.number(column).value_or(0)); };
  Measurement row;
  row.signature = fields.text("signature");
  row.workload = {.name = fields.name("workload"),
                  .op = row.signature.empty() ? lower_case(fields.text("op")) : fields.text("op"),
                  .dtype = lower_case(fields.text("dtype")),
                  .params = fields.with_points("params"),
                  .suite = lower_case(fields.text("suite")),
                  .axis = lower_case(fields.text("axis")),
                  .clock = parse_clock(fields.text("clock"))};
  row.implementation = fields.name("implementation");
  row.algorithm = fields.name("algorithm");
  row.chosen = fields.text("chosen");
  if (lower_case(row.implementation) == "lockstep") {
    for (std::string* name : {&row.implementation, &row.algorithm, &row.chosen}) *name = lower_case(*name);
  }
  row.device = fields.name("device");
  for (const char* column : {"workload", "implementation", "algorithm", "device"}) {
    if (fields.at(column).empty()) throw BadInput("the row has no {}", column);
  }
  row.round = integer("round");
  row.status = parse_status(fields.at("status"));
  // Tested code writes the messages, in any encoding.
  if (fields.contains("message") && fields.at("message") != "NA") row.message = as_utf8(fields.at("message"));
  row.bytes = integer("bytes");
  row.workspace_bytes = integer("workspace_bytes");
  row.shared_bytes = integer("shared_bytes");
  row.driver = fields.text("driver");
  row.toolkit = fields.text("toolkit");
  row.commit = fields.text("commit");
  row.needs = fields.text("needs");
  row.build = fields.text("build");
  if (row.status != RowStatus::Ok) return row;

  const double median_us = fields.number("median_us").value_or(0);
  if (median_us == 0) throw BadInput("a row with the status ok needs a median_us above 0");
  row.timing = {integer("samples"), median_us, fields.number("p10_us").value_or(median_us),
                fields.number("p90_us").value_or(median_us)};
  row.floor_us = fields.number("floor_us").value_or(0);
  row.wall_us = fields.number("wall_us").value_or(0);
  return row;
}

}  // namespace

Measurement Measurement::at_exit(const Measurement& last, const std::string& cause) {
  Measurement row = last;
  row.workload = {
      .name = kExitName, .op = last.workload.op, .dtype = "", .params = "", .clock = last.workload.clock};
  row.algorithm = row.chosen = kExitName;
  row.status = RowStatus::Error;
  row.message = fmt::format("{}: {}", name_of(Fault::Crash), cause);
  row.bytes = row.workspace_bytes = row.shared_bytes = 0;
  return row;
}

bool Measurement::is_at_exit() const {
  return algorithm == kExitName;
}

bool Measurement::is_finding() const {
  if (status != RowStatus::Error) return status == RowStatus::Wrong;
  return from_name<Fault>(lower_case(message.substr(0, message.find(':')))).has_value();
}

bool Measurement::is_rule() const {
  return !chosen.empty() && chosen != algorithm;
}

std::string Measurement::label() const {
  return implementation == "lockstep" ? algorithm : implementation + " " + algorithm;
}

std::string Measurement::series_key() const {
  return lower_case(
      fmt::format("{}\n{}\n{}\n{}", workload.name, problem_key(workload), implementation, algorithm));
}

std::string csv_text(const std::vector<Measurement>& rows) {
  std::string text = csv_line(columns());
  for (const Measurement& row : rows) text += csv_row(row);
  return text;
}

std::string csv_row(const Measurement& row) {
  const bool is_timed = row.status == RowStatus::Ok;
  const auto time = [&](double microseconds) {
    if (!is_timed) return std::string();
    return microseconds < 0.1 ? fmt::format("{:.3g}", microseconds) : fmt::format("{:.3f}", microseconds);
  };
  return csv_line({row.workload.name,
                   row.workload.op,
                   row.workload.dtype,
                   row.workload.params,
                   row.implementation,
                   row.algorithm,
                   row.chosen,
                   row.device,
                   std::to_string(row.round),
                   std::to_string(is_timed ? row.timing.samples : 0),
                   time(row.timing.median_us),
                   time(row.timing.p10_us),
                   time(row.timing.p90_us),
                   time(row.floor_us),
                   std::to_string(row.bytes),
                   std::to_string(row.workspace_bytes),
                   std::string(name_of(row.status)),
                   row.commit,
                   row.driver,
                   row.toolkit,
                   row.message,
                   std::to_string(row.shared_bytes),
                   row.workload.suite,
                   row.workload.axis,
                   std::string(name_of(row.workload.clock)),
                   row.build,
                   row.signature,
                   row.wall_us > 0 ? time(row.wall_us) : "",
                   row.needs});
}

Measurements::Measurements(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) read(open_for_reading(path), path);
}

void Measurements::read(const std::istream& stream, const std::string& name) {
  bool is_first = true;
  std::set<char> decimal_marks;
  read_csv(
      stream, name,
      {"workload", "op", "dtype", "params", "implementation", "algorithm", "device", "median_us", "status"},
      [&](const CsvRow& fields) {
        if (std::exchange(is_first, false)) {
          for (const auto& field : fields) {
            if (std::ranges::count(columns(), field.first) == 0 && !holds_row_numbers(field.first))
              other_columns_.insert(field.first);
          }
        }
        Measurement row = parse_row(fields);
        for (const char c : fields.at("median_us")) {
          if (row.status == RowStatus::Ok && (c == '.' || c == ',')) decimal_marks.insert(c);
        }
        if (decimal_marks.size() > 1)
          throw BadInput(
              "median_us has points in some rows and commas in others; use no thousands separator");
        if (seen_.insert(csv_row(row)).second) rows_.push_back(std::move(row));
      });
}

std::vector<std::string> devices_of(const std::vector<Measurement>& rows) {
  std::set<std::string> seen;
  std::vector<std::string> devices;
  for (const Measurement& row : rows) {
    if (seen.insert(lower_case(row.device)).second) devices.push_back(row.device);
  }
  return devices;
}

}  // namespace lockstep::benchmarks
