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

const std::vector<std::string>& columns() {
  static const std::vector<std::string> names{
      "workload", "op",       "dtype",   "params",          "implementation", "algorithm",
      "chosen",   "device",   "round",   "samples",         "median_us",      "p10_us",
      "p90_us",   "floor_us", "bytes",   "workspace_bytes", "status",         "commit",
      "driver",   "toolkit",  "message", "shared_bytes",    "suite",          "axis"};
  return names;
}

RowStatus parse_status(const std::string& text) {
  if (const auto status = from_name<RowStatus>(lower_case(text))) return *status;
  throw BadInput("status must be one of {}, not \"{}\"", fmt::join(Names<RowStatus>::kAll, ", "),
                 printable(text));
}

Measurement parse_row(const CsvRow& fields) {
  const auto integer = [&](const char* column) { return std::llround(fields.number(column).value_or(0)); };
  Measurement row;
  row.workload = {fields.at("workload"), lower_case(fields.at("op")),      lower_case(fields.at("dtype")),
                  fields.at("params"),   lower_case(fields.text("suite")), lower_case(fields.text("axis"))};
  row.implementation = fields.at("implementation");
  row.algorithm = fields.at("algorithm");
  row.chosen = fields.text("chosen");
  if (lower_case(row.implementation) == "lockstep") {
    for (std::string* name : {&row.implementation, &row.algorithm, &row.chosen}) *name = lower_case(*name);
  }
  row.device = fields.at("device");
  for (const char* column : {"workload", "implementation", "algorithm", "device"}) {
    if (fields.at(column).empty()) throw BadInput("the row has no {}", column);
  }
  row.round = integer("round");
  row.status = parse_status(fields.at("status"));
  row.message = fields.text("message");
  row.bytes = integer("bytes");
  row.workspace_bytes = integer("workspace_bytes");
  row.shared_bytes = integer("shared_bytes");
  row.driver = fields.text("driver");
  row.toolkit = fields.text("toolkit");
  row.commit = fields.text("commit");
  if (row.status != RowStatus::Ok) return row;

  const double median_us = fields.number("median_us").value_or(0);
  if (median_us == 0) throw BadInput("a row with the status ok needs a median_us above 0");
  row.timing = {integer("samples"), median_us, fields.number("p10_us").value_or(median_us),
                fields.number("p90_us").value_or(median_us)};
  row.floor_us = fields.number("floor_us").value_or(0);
  return row;
}

}  // namespace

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
    return is_timed ? fmt::format("{:.3f}", microseconds) : std::string();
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
                   row.workload.axis});
}

Measurements::Measurements(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) read(open_for_reading(path), path);
}

void Measurements::read(const std::istream& stream, const std::string& name) {
  bool is_first = true;
  read_csv(
      stream, name,
      {"workload", "op", "dtype", "params", "implementation", "algorithm", "device", "median_us", "status"},
      [&](const CsvRow& fields) {
        if (std::exchange(is_first, false)) {
          for (const auto& field : fields) {
            if (std::ranges::count(columns(), field.first) == 0) other_columns_.insert(field.first);
          }
        }
        Measurement row = parse_row(fields);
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
